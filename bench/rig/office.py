"""A small company's files, the subagents that keep them, and questions that only those files can answer."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Desk:
    capability: str
    files: dict[str, str]


@dataclass(frozen=True)
class Question:
    text: str
    subagent: str
    # A right answer has this in it. No model could guess it, and no question gives it away.
    fact: str


DESKS = {
    "operations": Desk(
        "Servers, backups, deployments and outages.",
        {
            "backups.txt": "The last backup of the orders database finished at 03:47.\nBackups are kept for 45 days.\n",
            "servers.txt": "The mail server is called heron.\n"
            "The web server is called osprey, and has 96 GB of memory.\n",
            "deployments.txt": "Version 7.31.2 of the shop is deployed to production.\n"
            "Version 7.32.0 is being tried on staging.\n",
        },
    ),
    "billing": Desk(
        "Invoices, prices and refunds.",
        {
            "invoices.txt": "Invoice 2041 is for 867 euros, and is paid.\n"
            "Invoice 2042 is for 315 euros, and is overdue.\n",
            "prices.txt": "The Starter plan costs 17 euros a month.\nThe Studio plan costs 83 euros a month.\n",
            "refunds.txt": "A customer may ask for a refund within 26 days of a purchase.\n",
        },
    ),
    "facilities": Desk(
        "The office: meeting rooms, parking and Wi-Fi.",
        {
            "rooms.txt": "The largest meeting room is called Juniper. It seats 22 people.\n"
            "The smallest is called Moss, and seats 3.\n",
            "parking.txt": "Visitors park in bay 58, behind the warehouse.\n",
            "wifi.txt": "The Wi-Fi network for guests is called Lantern.\n",
        },
    ),
}

QUESTIONS = [
    Question("At what time did the last backup of the orders database finish?", "operations", "03:47"),
    Question("What is our mail server called?", "operations", "heron"),
    Question("Which version of the shop is deployed to production?", "operations", "7.31.2"),
    Question("For how many days do we keep backups?", "operations", "45"),
    Question("How much is invoice 2042 for?", "billing", "315"),
    Question("What is the price of the Studio plan?", "billing", "83"),
    Question("Within how many days may a customer ask for a refund?", "billing", "26"),
    Question("What is our largest meeting room called?", "facilities", "Juniper"),
    Question("In which bay do visitors park?", "facilities", "58"),
    Question("What is the name of the Wi-Fi network for guests?", "facilities", "Lantern"),
]
