"""Linked domains with every kind of detail, and a caller who books in them."""

from nextact import Manager

NOW = "2030-05-01T12:00:00+01:00"
FILES = {
    "trains.csv": """name,destination,date
T1,York,2030-06-01
T2,York,2030-06-03
T3,Leeds,2030-06-01
""",
    "trains.domain.toml": """
format = 2
noun = "train"
catalogue = "trains.csv"
[search.destination]
required = true
[search.date]
type = "date"
required = true
[detail.people]
type = "integer"
min = 1
max = 8
[transaction.book]
needs = ["people"]
gives = ["reference"]
allows = ["cancel"]
""",
    "inns.csv": """name,city,rate,rooms_left,phone
Minster Inn,York,80,1,01632 960001
Walls Inn,York,120,4,01632 960002
Canal Inn,Leeds,60,2,01632 960003
Full Inn,Leeds,50,0,01632 960004
""",
    "inns.domain.toml": """
format = 2
noun = "inn"
catalogue = "inns.csv"
[search.city]
required = true
suggest = ["trains.destination"]
[info.rate]
type = "number"
[info.phone]
[detail.arrival]
type = "date"
not_before = "trains.date"
suggest = ["trains.date"]
[detail.nights]
type = "integer"
min = 1
max = 14
default = 1
[detail.guest]
type = "text"
private = true
[detail.mobile]
type = "phone"
[detail.email]
type = "email"
[transaction.book]
needs = ["arrival", "nights", "guest", ["mobile", "email"]]
gives = ["reference"]
allows = ["change", "cancel"]
yes_above = 0.7
[rules]
only = ["rooms_left>0"]
""",
    "bank.domain.toml": """
format = 2
noun = "account"
[detail.amount]
type = "number"
min = 1
[detail.payee]
type = "text"
[detail.card]
values = ["debit", "credit"]
[transaction.transfer]
needs = ["amount", "payee"]
[transaction.freeze]
needs = ["card"]
[rules]
confirm = ["amount"]
""",
}


def write_domains(folder):
    folder.mkdir(exist_ok=True)
    for name, text in FILES.items():
        (folder / name).write_text(text)
    return folder


class Caller:
    """Speaks in acts, through a `Manager`'s or a client's session."""

    def __init__(self, system: Manager, policy, domains):
        self.session = system.session(policy=policy, domains=domains)
        self.calls = {}

    def send(self, **body):
        self.last = self.session.act(now=NOW, **body)
        if self.last.call:
            self.calls[self.last.call.id] = self.last.call
        return self.last

    def say(self, *acts, confidence=1.0, domain=None):
        return self.send(user_acts=[{"act": acts, "confidence": confidence, "domain": domain}])

    def answer(self, status="done", **more):
        return self.send(result={"id": self.last.call.id, "status": status, **more})

    def book(self, *acts, domain=None, reference="QX71"):
        assert self.say(*acts, domain=domain).act.type == "review", self.last.text
        self.say("affirm()")
        return self.answer(facts={"reference": reference})


def types(reply):
    return [act.type for act in reply.acts]
