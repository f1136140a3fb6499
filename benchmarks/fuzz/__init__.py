"""Damages real samples at random, and gives them to the code that reads them.

mutations   the ways to damage a sample
target      a sample, and the rule that its reader must keep
samples     a file of each format that a store may hold, written by that format's own library
stores      targets: searching those files
inputs      targets: requests, subject files and ticket tables
replies     targets: what models, servers, tools and agents send back
kept        targets: certificates, the ledger, the watch list and the rest of the home folder
supervisor  the caps on time and memory
"""
