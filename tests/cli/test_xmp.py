"""XMP keeps its bytes, but for what an edit has made untrue."""

import base64
import hashlib
import struct
import zlib
from xml.etree import ElementTree

import numpy as np
import pytest
from files import assert_same, decode
from marked import (
    PICTURE,
    PREVIEW,
    SOURCES,
    TARGETS,
    described,
    exif,
    jpeg_with,
    opened,
    quietly,
    run,
    segments_of,
)
from pngs import make_png

MAIN, EXTENSION = b"http://ns.adobe.com/xap/1.0/\0", b"http://ns.adobe.com/xmp/extension/\0"
NAMESPACES = {
    "dc": "http://purl.org/dc/elements/1.1/",
    "t": "http://ns.adobe.com/tiff/1.0/",
    "tiff": "http://example.com/not-tiff/",
    "exif": "http://ns.adobe.com/exif/1.0/",
    "xap": "http://ns.adobe.com/xap/1.0/",
    "note": "http://ns.adobe.com/xmp/note/",
    "mwg": "http://www.metadataworkinggroup.com/schemas/regions/",
    "GImage": "http://ns.google.com/photos/1.0/image/",
}
RIGHTS = (
    '<dc:rights><rdf:Alt><rdf:li xml:lang="x-default">© A &amp; B</rdf:li></rdf:Alt></dc:rights>'
)
ENCODED = base64.b64encode(PREVIEW).decode()


def packet(elements="", attributes="", outer=""):
    declared = "".join(f' xmlns:{prefix}="{uri}"' for prefix, uri in NAMESPACES.items())
    return (
        f'<?xpacket begin="\ufeff"?>\n<x:xmpmeta xmlns:x="adobe:ns:meta/"{outer}>'
        '<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
        f'<rdf:Description rdf:about=""{declared}{attributes}>\n {elements}<!-- kept -->'
        '</rdf:Description></rdf:RDF></x:xmpmeta>   \n<?xpacket end="w"?>'
    ).encode()


def holding(source, xmp):
    if source == "jpg":
        return jpeg_with((0xE1, MAIN + xmp))
    chunk = (b"iTXt", b"XML:com.adobe.xmp\0\1\0\0\0" + zlib.compress(xmp))
    return make_png(np.asarray(PICTURE), extra=[chunk])


def xmp_of(file):
    return opened(file).info.get("xmp")


def properties(*documents):
    """Each property's text by its local name, as Python's parser finds them."""
    found = {}
    for document in documents:
        for description in ElementTree.fromstring(document).iterfind("*/*"):
            found |= description.attrib | {e.tag: "".join(e.itertext()) for e in description}
    return {name.rpartition("}")[2]: text for name, text in found.items() if "about" not in name}


@SOURCES
@TARGETS
def test_a_packet_keeps_its_bytes(cuimg, source, target):
    xmp = packet(RIGHTS, " tiff:Orientation = '6'")
    file = holding(source, xmp + b"\0")
    assert described(cuimg, file)["xmp"]
    assert xmp_of(quietly(cuimg, file, target, steps="resize=50%")) == xmp
    assert xmp_of(quietly(cuimg, file, target, "--strip")) is None
    assert "XMP" in run(cuimg, file, "ppm")[1]


@SOURCES
@pytest.mark.parametrize(
    "form", [("<t:Orientation> 6 </t:Orientation>",), ("", ' t:Orientation=" 6 "')]
)
def test_orientation_in_xmp_alone_is_applied_once(cuimg, source, form):
    xmp = packet(*form)
    file = holding(source, xmp)
    output = quietly(cuimg, file, "png")
    assert_same(np.asarray(opened(output)), np.rot90(decode(cuimg, file, "--no-orient"), -1))
    assert xmp_of(output) == xmp.replace(b" 6 ", b"1")
    assert xmp_of(quietly(cuimg, file, "png", "--no-orient")) == xmp
    quietly(cuimg, file, "ppm")


def test_exif_overrules_xmp(cuimg):
    file = jpeg_with((0xE1, exif({0x112: 1})), (0xE1, MAIN + packet("", ' t:Orientation="6"')))
    output = quietly(cuimg, file, "jpg")
    assert (opened(output).size, properties(xmp_of(output))) == ((16, 8), {"Orientation": "1"})


def test_the_grid_follows_the_edit(cuimg):
    xmp = packet(
        "<exif:SubjectArea><rdf:Seq><rdf:li>3</rdf:li><rdf:li>4</rdf:li></rdf:Seq></exif:SubjectArea>"
        "<exif:FocalPlaneXResolution>4001/2</exif:FocalPlaneXResolution><mwg:Regions>a</mwg:Regions>",
        ' exif:FocalPlaneYResolution="3000" t:XResolution="300/1" t:YResolution="72.5"'
        ' exif:PixelXDimension="16" t:ImageLength="8"',
    )
    file = holding("jpg", xmp)
    assert xmp_of(quietly(cuimg, file, "jpg", steps="smooth")) == xmp
    assert "Regions" in properties(xmp_of(quietly(cuimg, file, "jpg", steps="resize=50%")))
    output, warnings = run(cuimg, file, "jpg", steps="rotate=90,resize=50%")
    assert "regions" in warnings
    assert properties(xmp_of(output)) == {
        "FocalPlaneXResolution": "1500/1",
        "FocalPlaneYResolution": "1000250/1000",
        "XResolution": "36250/1000",
        "YResolution": "150/1",
        "PixelXDimension": "4",
        "ImageLength": "8",
    }


@SOURCES
def test_previews_go_and_the_rest_stays(cuimg, source):
    previews = (
        "<xap:Thumbnails><rdf:Alt><rdf:li>any form</rdf:li></rdf:Alt></xap:Thumbnails>"
        f"<dc:a><rdf:Bag><rdf:li>\n{ENCODED}</rdf:li></rdf:Bag></dc:a><dc:b dc:c='{ENCODED}'/>"
    )
    file = holding(source, packet(previews + RIGHTS, f' dc:d="{ENCODED}"'))
    assert xmp_of(quietly(cuimg, file, "jpg")) == packet(RIGHTS)


def test_strip_gps_finds_a_position_at_any_depth(cuimg):
    place = '<dc:place><rdf:Description dc:city="Paris"{}>{}</rdf:Description></dc:place>'
    altitude = "<exif:GPSAltitude>35/1</exif:GPSAltitude>"
    xmp = packet(
        place.format(' exif:GPSLatitude="48,51N"', altitude) + altitude + "<exif:GPSSpeed/>",
        ' dc:GpsLongtitude="2.35" dc:Latitude="48.85"',
    )
    file = holding("jpg", xmp)
    assert xmp_of(quietly(cuimg, file, "jpg")) == xmp
    output = quietly(cuimg, file, "jpg", "--strip=gps")
    assert xmp_of(output) == packet(place.format("", ""))
    assert (described(cuimg, file)["gps"], described(cuimg, output)["gps"]) == (True, False)


def digest_of(extension):
    return hashlib.md5(extension, usedforsecurity=False).hexdigest().upper()


def extended(extension):
    """The segments of a packet with rights, and of its extension from back to front."""
    digest = digest_of(extension)
    start = EXTENSION + digest.encode() + struct.pack(">I", len(extension))
    pieces = [
        (0xE1, start + struct.pack(">I", at) + extension[at : at + 60_000])
        for at in range(0, len(extension), 60_000)
    ]
    return [(0xE1, MAIN + packet(RIGHTS, f' note:HasExtendedXMP="{digest}"')), *pieces[::-1]]


def test_extended_xmp_goes_through_png_and_back(cuimg):
    history = "step " * 30_000
    extension = packet(
        f"<own:History>{history}</own:History>",
        f' GImage:Data="{ENCODED}" exif:GPSLatitude="48,51N"',
        ' xmlns:own="http://example.com/own/"',
    )
    png, warnings = run(cuimg, jpeg_with(*extended(extension)), "png", "--strip=gps")
    assert "original" in warnings
    assert properties(xmp_of(png)) == {"rights": "© A & B", "History": history}
    jpeg = quietly(cuimg, png, "jpg")
    (main,), pieces = segments_of(jpeg, MAIN), segments_of(jpeg, EXTENSION)
    joined = b""
    for piece in pieces:
        assert struct.unpack(">I", piece[36:40]) == (len(joined),)
        joined += piece[40:]
    assert {p[:36] for p in pieces} == {digest_of(joined).encode() + struct.pack(">I", len(joined))}
    assert properties(main) == {"rights": "© A & B", "HasExtendedXMP": digest_of(joined)}
    assert properties(joined) == {"History": history}
    assert properties(xmp_of(quietly(cuimg, jpeg, "png"))) == properties(xmp_of(png))


@pytest.mark.parametrize("kept", [1, 2])
def test_a_missing_piece_costs_only_the_extension(cuimg, kept):
    segments = extended(packet("<dc:long>" + "x" * 70_000 + "</dc:long>"))
    output, warnings = run(cuimg, jpeg_with(*segments[:kept]), "jpg")
    assert "extended XMP" in warnings
    assert xmp_of(output) == packet(RIGHTS)


def test_padding_gives_way(cuimg):
    xmp = packet(RIGHTS)
    file = holding("png", xmp.replace(b"   \n", b" " * 70_000))
    assert xmp_of(quietly(cuimg, file, "jpg")) == xmp.replace(b"   \n", b"")


@pytest.mark.parametrize(
    "xmp",
    [
        packet(RIGHTS)[:-40],
        packet(RIGHTS).decode().encode("utf-16"),
        b'<!DOCTYPE a [<!ENTITY b "c">]><a>&b;</a>',
        b'<!DOCTYPE a [<!ENTITY b SYSTEM "input">]><a>&b;</a>',
    ],
    ids=["cut", "utf-16", "entity", "external entity"],
)
def test_what_is_not_plain_xml_is_left_out(cuimg, xmp):
    output, warnings = run(cuimg, holding("jpg", xmp), "jpg")
    assert (xmp_of(output), "XMP is damaged" in warnings) == (None, True)


@pytest.mark.parametrize(
    ("cause", "elements"),
    [("too deeply nested", "<a>" * 300 + "</a>" * 300), ("too many", "<a/>" * 300_000)],
    ids=["deep", "wide"],
)
def test_xmp_that_would_take_much_memory_is_left_out(cuimg, cause, elements):
    output, warnings = run(cuimg, holding("png", packet(elements)), "png")
    assert cause in warnings
    assert b"xmpmeta" not in output
