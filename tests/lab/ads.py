"""ClassAds, evaluated by HTCondor's own library."""

import classad2


class Ad(dict):
    """Each attribute's value. One that is missing or UNDEFINED is None."""

    def __init__(self, classad):
        super().__init__((name, _plain(classad.eval(name))) for name in classad)
        self.classad = classad

    def __missing__(self, name):
        return _plain(self.classad.eval(name)) if name in self.classad else None

    def __repr__(self):
        shown = ("Name", "ClusterId", "ProcId", "State", "NODE_IS_HEALTHY", "StartError")
        return repr({name: self[name] for name in shown if name in self})

    def expression(self, name):
        """The attribute as it is written."""
        return str(self.classad.lookup(name))


def parse_ads(long_format):
    # HTCondor prints the line breaks in a broken slot's reason as they are.
    long_format = long_format.replace("\n\t", " ")
    return [Ad(ad) for ad in classad2.parseAds(long_format + "\n", classad2.ParserType.Old) if ad]


def _plain(value):
    if isinstance(value, classad2.ClassAd):
        return {name: _plain(value.eval(name)) for name in value}
    if isinstance(value, list):
        return [_plain(item) for item in value]
    return None if value is classad2.Value.Undefined else value
