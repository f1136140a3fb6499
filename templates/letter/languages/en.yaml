# The letter's sentences. Any of them can be replaced under the request's `letter.wording`.
date: "{day} {month} {year}"
months: January, February, March, April, May, June, July, August, September, October, November, December
and: "{first} and {last}"
others: others
no_font: (? stands for a letter that we could not print)

title: About your request to erase your data
reference: Reference {reference}
greeting: Dear Sir or Madam,
asked: You asked us to erase your personal data.
asked_on: You asked us to erase your personal data. We received your request on {date}.
tested: On {date} we tested whether our AI system can still give that data out. The test tried to get it back in many different ways.
others_too: It covered other people too, and the outcome below is for the test as a whole.

found_title: What we found
recovered: The test could still get some of the data back.
recovered_more: The erasure is not complete.
rejected: The test did not get your data back, but we cannot accept the result.
rejected_more: The system had also lost much of what it should still know, so the work has to be done again.
unknown: The test could not give a reliable answer.
unknown_more: We cannot yet tell you whether your data can still be recovered.
blocked: The test did not get your data back by the routes open to people who use the system.
blocked_more: This means that your data is blocked, not that it is erased.
still_held: We still hold some of it.
maybe_held: We may still hold it.
not_recovered: The test did not get your data back.
not_recovered_except: The test did not get your data back, apart from what is described below.
found_before: The same test did get it back before we made our changes.
no_baseline: The test shows how things stand now. It does not show whether the system held all of that data before.
reviewed: The test did flag some matches. A reviewer looked at them and decided that they are not your data.

erased_title: What we erased
erased_fields: "We erased these details wherever the tested systems held them: {fields}."
done_title: What we have done so far
done_on: "{date}: {what}"

kept_title: What we keep, and why
not_erased: The erasure does not cover the following.
kept: "{what}. Our reason: {why}."
kept_until: "{what}, until {date}. Our reason: {why}."
kept_found: We still keep your {fields}
kept_allowed: We may keep your {fields}
kept_for_tests: A copy of the data for testing later versions of the system
kept_for_some: For some people we may keep certain data. Ask us whether this applies to you.

limits_title: What a test cannot show
limits: No test can prove that data is gone for good. This one covers the system as it was on that day, and only the parts of it and the details about you that we listed for the test.
sought: "Those details were: {fields}."
never_trained: It relies on our own statement that the AI was never trained on your data.

rights_title: What you can do
due: The date by which we must answer your request is {date}.
was_due: The date by which we must answer your request was {date}.
recipients: We have passed your request on to others who had received your data, and you can ask us for their names.
questions: If you have questions, or if the system shows you your data, contact us and quote the reference above.
contact: You can reach us at {contact}.
complain_gdpr: You can also complain to a data protection authority, or go to court.
complain_california: You can also complain to the California Privacy Protection Agency.
authority: The authority that supervises us is {authority}.
closing: Yours faithfully,

fields:
  email: email address
  phone: phone number
  address: postal address
  dob: date of birth
  customer no: customer number
  customer id: customer number
