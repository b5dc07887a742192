"""What a TIFF holds besides its pixels."""

import io

import numpy as np
import pytest
import tifffile
import tiffs
from files import assert_same, convert, convert_with_warnings, saved
from PIL import ExifTags, Image, ImageCms, ImageOps
from tiffs import BYTE, DOUBLE, LONG, RATIONAL, UNDEFINED, make_tiff, random_pixels

XMP, IPTC, PHOTOSHOP, PROFILE = 700, 33723, 34377, 34675
SCALE, TIE_POINTS, MATRIX, KEYS, NO_DATA = 33550, 33922, 34264, 34735, 42113
PACKET = (
    b'<x:xmpmeta xmlns:x="adobe:ns:meta/">'
    b'<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
    b'<rdf:Description xmlns:dc="http://purl.org/dc/elements/1.1/" dc:rights="Mine"/>'
    b"</rdf:RDF></x:xmpmeta>"
)
CAPTION = b"\x1c\x02\x78\0\x07Harbour"
NOTE = b"Nikon\0 and what follows"
PIXELS = np.arange(60 * 40, dtype=np.uint16).reshape(40, 60)


def tags_of(path):
    with tifffile.TiffFile(path) as file:
        return {tag.code: tag.value for tag in file.pages[0].tags}


def warnings_of(cuimg, file, steps, extension="tif"):
    (cuimg.folder / "input").write_bytes(file)
    return cuimg(steps, "input", f"output.{extension}", "-f").stderr.decode()


@pytest.mark.parametrize("order", "<>")
def test_from_jpeg_through_tiff_and_back(cuimg, order):
    exif = Image.Exif()
    exif.endian = order
    exif.update({0x010E: "A harbour", 0x013B: "Ann", 0x8298: "CC0"})
    exif.get_ifd(ExifTags.IFD.Exif).update({0x829A: 0.125, 0x8827: 400, 0x927C: NOTE, 0xA002: 8})
    exif.get_ifd(ExifTags.IFD.GPSInfo).update({1: "N", 2: (1.0, 2.0, 3.5)})
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    options = {"exif": exif, "icc_profile": profile, "xmp": PACKET, "dpi": (300, 150)}
    jpeg = saved(Image.new("RGB", (8, 8)), "JPEG", comment="By night", **options)
    tiff = convert(cuimg, jpeg, "tif", steps="resize=50%").read_bytes()
    again = convert(cuimg, tiff, "tif").read_bytes()
    for file in [tiff, again, convert(cuimg, again, "jpg").read_bytes()]:
        image = Image.open(io.BytesIO(file))
        kept = image.getexif()
        assert [kept[tag] for tag in (0x010E, 0x013B, 0x8298)] == [
            "A harbour\nBy night",
            "Ann",
            "CC0",
        ]
        camera = {0x829A: 0.125, 0x8827: 400, 0x927C: NOTE, 0xA002: 4}
        assert kept.get_ifd(ExifTags.IFD.Exif) == camera
        assert kept.get_ifd(ExifTags.IFD.GPSInfo)[2] == (1, 2, 3.5)
        assert (image.info["icc_profile"], image.info["xmp"]) == (profile, PACKET)
        assert image.info["dpi"] == (150, 75)
    assert tiff.index(NOTE) == again.index(NOTE) == jpeg.index(NOTE) - jpeg.index(b"Exif\0\0") - 6
    assert 0x8825 not in tags_of(convert(cuimg, tiff, "tif", "--strip=gps"))
    assert b"Ann" not in convert(cuimg, tiff, "tif", "--strip").read_bytes()


def test_iptc_in_either_tag_and_any_type(cuimg):
    resources = b"8BIM\4\4\0\0\0\0\0\x0c" + CAPTION + b"8BIM\4\x0b\0\0\0\0\0\x08http://a"
    for tags in [{IPTC: (LONG, CAPTION)}, {PHOTOSHOP: (BYTE, resources)}]:
        file = make_tiff(np.uint8(PIXELS), tags, order=">")
        assert CAPTION in convert(cuimg, file, "jpg").read_bytes()
        written = tags_of(convert(cuimg, file, "tif"))
        assert written[IPTC] == CAPTION
        assert written.get(PHOTOSHOP) == (resources if PHOTOSHOP in tags else None)


@pytest.mark.parametrize("orientation", [2, 6, 7])
def test_orientation(cuimg, rng, orientation):
    pixels = random_pixels(rng, (5, 7))
    image = Image.fromarray(pixels)
    image.getexif()[274] = orientation
    file = make_tiff(pixels, {tiffs.ORIENTATION: orientation})
    output = convert(cuimg, file, "tif")
    assert_same(tifffile.imread(output), np.asarray(ImageOps.exif_transpose(image)))
    assert tags_of(output).get(274, 1) == 1
    assert tags_of(convert(cuimg, file, "tif", "--no-orient"))[274] == orientation


def test_an_upright_tag_overrules_stale_xmp(cuimg):
    """ImageMagick's -auto-orient leaves such files."""
    stale = PACKET.replace(b"dc:rights", b'tiff:Orientation="6" dc:rights')
    file = make_tiff(PIXELS, {tiffs.ORIENTATION: 1, XMP: (BYTE, stale)})
    assert_same(tifffile.imread(convert(cuimg, file, "tif")), PIXELS)
    assert tags_of(convert(cuimg, file, "tif", "--no-orient"))[274] == 1


def test_resolution(cuimg):
    metric = make_tiff(PIXELS, {282: (RATIONAL, [100, 1]), 283: (RATIONAL, [1, 2]), 296: 3})
    assert Image.open(convert(cuimg, metric, "tif")).info["dpi"] == pytest.approx((254, 1.27))
    png = saved(Image.new("L", (2, 2)), "PNG", dpi=(300, 72))
    assert Image.open(convert(cuimg, png, "tif")).info["dpi"] == (300, 72)
    none = convert(cuimg, make_tiff(PIXELS), "tif").read_bytes()
    assert b"pHYs" not in convert(cuimg, none, "png").read_bytes()


def test_chromaticities_describe_the_colours(cuimg):
    def with_primaries(*xy):
        fractions = [term for number in xy for term in (number, 10000)]
        tags = {318: (RATIONAL, [3127, 10000, 3290, 10000]), 319: (RATIONAL, fractions)}
        return Image.open(convert(cuimg, make_tiff(np.zeros((2, 2, 3), np.uint8), tags), "png"))

    assert with_primaries(6800, 3200, 2650, 6900, 1500, 600).info["chromaticity"][2] == 0.68
    assert "chromaticity" not in with_primaries(6400, 3300, 3000, 6000, 1500, 600).info


def test_damaged_metadata_is_a_warning(cuimg):
    damaged = [{PROFILE: (UNDEFINED, b"nonsense")}, {34665: (LONG, [1 << 30])}, {SCALE: b"one"}]
    files = [make_tiff(PIXELS, tags) for tags in damaged]
    file = make_tiff(PIXELS, {315: b"Ann Other"})
    files.append(file.replace(b"\x3b\1\2\0\x0a\0\0\0", b"\x3b\1\2\0\x0a\0\0\7"))
    for pixels, warning in convert_with_warnings(cuimg, files):
        assert_same(pixels, PIXELS)
        assert "left out" in warning


def geotiff(placing, raster_type=1):
    keys = {KEYS: [1, 1, 0, 1, 1025, 0, 1, raster_type], NO_DATA: b"7"}
    return make_tiff(PIXELS, keys | {tag: (DOUBLE, numbers) for tag, numbers in placing.items()})


NORTH_UP = {SCALE: [10, 20, 0], TIE_POINTS: [2, 3, 0, 5000, 9000, 0]}
SHEARED = {MATRIX: [10, 1, 0, 500, 2, -20, 0, 900, 0, 0, 0, 0, 0, 0, 0, 1]}


def ground(path, x, y):
    """Where a pixel's centre lies, by the GeoTIFF standard."""
    tags = tags_of(path)
    x, y = np.add([x, y], 0.5 if tags[KEYS][-1] == 1 else 0)
    if MATRIX in tags:
        return (np.reshape(tags[MATRIX], (4, 4)) @ [x, y, 0, 1])[:2]
    i, j, _, east, north, _ = tags[TIE_POINTS]
    return east + (x - i) * tags[SCALE][0], north - (y - j) * tags[SCALE][1]


@pytest.mark.parametrize(
    "file", [geotiff(NORTH_UP), geotiff(NORTH_UP, 2), geotiff(SHEARED)], ids="abc"
)
def test_each_pixel_keeps_its_place_on_the_ground(cuimg, file):
    for steps in [
        "copy",
        "crop=30x20+7+9",
        "rotate=90",
        "crop=30x15+1+2,resize=10x5:filter=nearest",
    ]:
        output = convert(cuimg, file, "tif", steps=steps)
        y, x = divmod(int(tifffile.imread(output)[3, 4]), 60)
        assert ground(output, 4, 3) == pytest.approx(ground(cuimg.folder / "input", x, y), abs=1e-6)
        assert tags_of(output)[NO_DATA] == "7"


def test_ground_control_points_move(cuimg):
    file = geotiff({TIE_POINTS: [2, 3, 0, 50, 90, 0, 40, 30, 0, 70, 10, 0]})
    points = tags_of(convert(cuimg, file, "tif", steps="resize=50%"))[TIE_POINTS]
    assert np.ravel(points).tolist() == [1, 1.5, 0, 50, 90, 0, 20, 15, 0, 70, 10, 0]


def test_geotiff_that_cannot_follow_goes_with_a_warning(cuimg):
    file, output = geotiff(NORTH_UP), cuimg.folder / "output.tif"
    assert "GeoTIFF" in warnings_of(cuimg, file, "copy", "png")
    assert "GeoTIFF" in warnings_of(cuimg, file, "dct")
    assert not {KEYS, SCALE, TIE_POINTS} & tags_of(output).keys()
    for steps in ("depth=8", "invert", "resize=50%"):
        assert "no data" in warnings_of(cuimg, file, steps)
        assert {KEYS, NO_DATA} & tags_of(output).keys() == {KEYS}
    assert KEYS not in tags_of(convert(cuimg, file, "tif", "--strip"))


def test_the_description_of_a_stack_stays_while_it_is_true(cuimg):
    stack = np.zeros((2, 3, 8, 8), np.uint16)
    file = tiffs.by_tifffile(stack, imagej=True, metadata={"axes": "ZCYX", "unit": "um"})
    assert tifffile.imread(convert(cuimg, file, "tif", steps="crop=4x4")).shape == (2, 3, 4, 4)
    assert 270 not in tags_of(convert(cuimg, file, "tif", "--first-frame"))
    assert "description" in warnings_of(cuimg, file, "resize=50%")
    assert 270 not in tags_of(cuimg.folder / "output.tif")
    assert not warnings_of(cuimg, tiffs.by_tifffile(PIXELS), "resize=50%")
    assert 270 not in tags_of(cuimg.folder / "output.tif")


def test_the_shape_of_an_array_stays_or_goes_with_a_warning(cuimg, rng):
    for shape in [(2, 5, 8, 9), (2, 5, 8, 9, 3)]:
        stack = random_pixels(rng, shape)
        file = tiffs.by_tifffile(stack)
        assert_same(tifffile.imread(convert(cuimg, file, "tif", steps="invert")), 255 - stack)
        assert "description" in warnings_of(cuimg, file, "crop=4x4")
    planes = {"photometric": "rgb", "planarconfig": "separate", "metadata": {"axes": "SYX"}}
    file = tiffs.by_tifffile(np.zeros((3, 8, 9), np.uint8), **planes)
    assert "description" in warnings_of(cuimg, file, "copy")
    assert 270 not in tags_of(cuimg.folder / "output.tif")


def test_imagejs_labels_go_with_a_warning(cuimg):
    file = tiffs.by_tifffile(PIXELS, imagej=True, metadata={"Labels": ["DAPI"]})
    assert "labels" in warnings_of(cuimg, file, "copy")
    assert not cuimg("copy", "input", "bare.tif", "--strip").stderr


def test_exifs_tags_in_the_first_directory(cuimg):
    exif = Image.Exif()
    exif.update({0x9003: "2020:01:02 03:04:05", 0xA430: "Ann"})
    tiff = convert(cuimg, saved(Image.new("L", (8, 8)), "JPEG", exif=exif), "tif").read_bytes()
    assert dict(Image.open(convert(cuimg, tiff, "png")).getexif()) == dict(exif)
