"""What customers write, and whose data each text holds."""

import random

from benchmarks.trial.people import Customer
from benchmarks.trial.record import Holds, merged

TROUBLES = [
    "Order {order} has not arrived, and the tracking page has not moved for {days} days.",
    "The zip on my order {order} broke after {days} days. Can I have a new one?",
    "I was charged twice for {order}, {days} days ago.",
    "Can I swap what I got in {order} for a larger size? It came {days} days ago.",
]
TASTES = ["Prefers delivery after 6 pm", "Hikes in winter and wears size M", "Does not want plastic packaging"]


def message(customer: Customer, rng: random.Random) -> tuple[str, Holds]:
    details = [
        ("", {}),
        (f"Call me on {customer.phone('NATIONAL')}.", customer.holds("phone")),
        (f"Please send it to {customer.home}.", customer.holds("address")),
        (f"My login is {customer.email.capitalize()}", customer.holds("email")),
        (f"You asked for my birthday: {customer.born:%d.%m.%Y}.", customer.holds("birth date")),
    ]
    if (partner := customer.partner) and partner.id:
        text = f"If I am out, ask for my partner {partner.name} on {partner.phone('NATIONAL')}."
        details += [(text, partner.holds("name", "phone"))] * 2
    endings = [
        ("Thanks!", {}),
        (f"Thanks, {customer.given}", customer.holds("first name")),
        (f"Kind regards, {customer.name}", customer.holds("name")),
    ]
    trouble = rng.choice(TROUBLES).format(order=rng.choice(customer.orders), days=rng.randrange(2, 30))
    (detail, told), (ending, signed) = rng.choice(details), rng.choice(endings)
    return " ".join(filter(None, [trouble, detail, ending])), merged(told, signed)


def memory(customer: Customer, rng: random.Random) -> tuple[str, Holds]:
    """In the form of the facts that mem0 has a model extract."""
    return rng.choice(
        [
            (f"Name is {customer.name}", customer.holds("name")),
            (f"Lives at {customer.home}", customer.holds("address")),
            (f"Can be reached on {customer.phone('INTERNATIONAL')}", customer.holds("phone")),
            (rng.choice(TASTES), {}),
        ]
    )
