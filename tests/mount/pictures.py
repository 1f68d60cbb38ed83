"""Reads tokiofs's pictures and reports back, as a viewer would see them."""
import base64
import re
import struct
import xml.etree.ElementTree as tree
import zlib
from html.parser import HTMLParser
from urllib.parse import unquote

SVG = "{http://www.w3.org/2000/svg}"
LEFT, WIDTH = 88, 720
MISSING, ZERO = 0, 1  # the first places of a heat map's palette


class Bitmap:
    """A palette PNG from a data: URL, with every checksum checked."""

    def __init__(self, url):
        data = base64.b64decode(url.removeprefix("data:image/png;base64,"), validate=True)
        assert data[:8] == b"\x89PNG\r\n\x1a\n"
        chunks, at = {}, 8
        while at < len(data):
            end = at + 8 + int.from_bytes(data[at:at + 4], "big")
            assert zlib.crc32(data[at + 4:end]) == int.from_bytes(data[end:end + 4], "big")
            chunks[data[at + 4:at + 8]], at = data[at + 8:end], end + 4
        width, height = struct.unpack(">II", chunks[b"IHDR"][:8])
        raw = zlib.decompress(chunks[b"IDAT"])
        assert len(raw) == height * (width + 1) and chunks[b"tRNS"] == b"\0"
        self.rows = [list(raw[at + 1:at + 1 + width]) for at in range(0, len(raw), width + 1)]
        self.palette = list(struct.iter_unpack("BBB", chunks[b"PLTE"]))

    def darkest(self):
        """The (row, column) of each pixel of the darkest colour in use."""
        top = max(map(max, self.rows))
        return [(y, x) for y, row in enumerate(self.rows) for x, p in enumerate(row) if p == top]


class Picture:
    def __init__(self, path):
        self.root = tree.parse(path).getroot()
        self.texts = [text.text for text in self.root.iter(SVG + "text")]
        self.bitmaps = [Bitmap(image.get("{http://www.w3.org/1999/xlink}href"))
                        for image in self.root.iter(SVG + "image")]

    def paths(self, **attributes):
        return [path.get("d") for path in self.root.iter(SVG + "path")
                if all(path.get(key) == value for key, value in attributes.items())]

    def gaps(self):
        """The hatched stretches, as shares of the time axis."""
        paths = self.paths(fill=f"url(#{self.root.get('id')}-missing)")
        return sorted({(share(start), share(end)) for path in paths
                       for start, end in re.findall(r"M([\d.]+) [\d.]+v[\d.]+H([\d.]+)", path)})

    def value_at(self, y, low, high):
        """What height `y` stands for, by the first ticks labelled `low` and `high`."""
        y0, y1 = (next(float(text.get("y")) - 4 for text in self.root.iter(SVG + "text")
                       if text.text == label) for label in (low, high))
        return (y0 - y) / (y0 - y1) * float(re.match(r"[\d.]+", high)[0])


def share(x):
    return round((float(x) - LEFT) / WIDTH, 4)


def top_of(path):
    """The (share of the time axis, y) of a stepped path's highest point."""
    y, x = min((float(y), float(x)) for x, y in re.findall(r"H([\d.]+)V([\d.]+)", path))
    return share(x), y


class Page(HTMLParser):
    """Fails on anything that could run, or ask for another file."""
    TAGS = set("html head meta title style body main footer h1 h2 h3 p b pre code span section "
               "div nav a dl dt dd details summary table thead tbody tr th td "
               "svg defs pattern rect path text image".split())

    def __init__(self, path):
        super().__init__()
        self.parts, self.ids, self.pictures = {None: ""}, [], []
        self.part = self.layer = self.tag = self.label = None
        self.tables, self.facts, self.links = [], {}, []
        with open(path, encoding="utf-8") as file:
            source = file.read()
        assert not re.search(r"[\0-\t\v-\x1f\x7f-\x9f]|@import|url\((?!#)", source), path
        self.feed(source)
        assert len(set(self.ids)) == len(self.ids), self.ids
        self.text = "".join(self.parts.values())

    def handle_starttag(self, tag, attrs):
        assert tag in self.TAGS, tag
        for name, value in attrs:
            assert not name.startswith("on") and name != "src", name
            if name == "href":
                assert tag == "a" and re.fullmatch(r"\.\./[\w%./-]+", value), value
                self.links.append(unquote(value))
            assert name != "xlink:href" or value.startswith("data:image/png;base64,"), value
        self.note_structure(tag)
        name = dict(attrs).get("id")
        if name:
            self.ids.append(name)
        if tag == "svg" and name:
            self.pictures.append(name)
        if tag == "h2":
            self.part = name
            self.parts[name] = ""

    def note_structure(self, tag):
        if tag == "h2":
            self.layer = None
        if tag == "table":
            self.tables.append((self.layer, []))
        if tag == "tr":
            self.tables[-1][1].append([])
        if tag not in ("span", "a"):
            self.tag = tag

    def table(self, heading, layer=None):
        """{label: [cells]} of the first table that starts with `heading`, or {} without one."""
        return next(({row[0]: row[1:] for row in rows[1:]} for under, rows in self.tables
                     if rows[0][0] == heading and under == layer), {})

    def handle_endtag(self, tag):
        if tag not in ("span", "a"):
            self.tag = None

    def handle_data(self, data):
        if self.tag in ("th", "td"):
            self.tables[-1][1][-1].append(data)
        elif self.tag == "h3":
            self.layer = data
        elif self.tag == "dt":
            self.label = data
        elif self.tag == "dd":
            self.facts.setdefault(self.label, []).append(data)
        self.parts[self.part] += data + "|"
