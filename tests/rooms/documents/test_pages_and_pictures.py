import json
from email.mime.multipart import MIMEMultipart
from email.mime.text import MIMEText
from io import BytesIO

import pytest
from PIL import Image, PngImagePlugin

from tests.rooms.files.samples import picture, read, read_one, zipped

PAGE = """<!doctype html><title>Report</title><style>p{margin:0}</style><script>var secret</script>
<p>10<sup>6</sup> rows<sup><a href="#n">1</a></sup> at £40<span hidden>0</span> <input value="4200"><img src="data:,x">
<table><tr><td rowspan=2>Rent<td>900<td><tr><td><td>15</table>"""
SHOWN = ["Report", "10^6 rows[1] at £40  [4200]", "| Rent | 900 |  |", "| (as above) |  | 15 |"]


def opened(document):
    return [Image.open(BytesIO(each.data)) for each in document.pictures]


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("a.html", PAGE.encode()),
        ("a.htm", PAGE.encode("utf-16")),
        ("export.xls", PAGE.encode("cp1252")),
        ("a.mhtml", MIMEMultipart("related", _subparts=[MIMEText(PAGE, "html", "utf-8")]).as_bytes()),
    ],
    ids=range(4),
)
def test_a_saved_page_is_read_as_it_shows(name, data):
    page = read_one(name, data)

    assert [line.split() for line in page.text.split("\n") if line] == [line.split() for line in SHOWN]
    assert "Its picture was not read." in page.remark


SHEET = """.old, #plan .tip:not(.open) { display: none } p.old.kept { display: block }
.a::before, .b:hover { display: none }
.wide { DISPLAY: none } .firm { visibility: hidden !important } ]broken { display: none }
@media print { p { display: none } } @media (max-width: 600px) { .a { display: none } }
@layer base { @media screen and (min-width: 48em) { .wide { display: block } .narrow { display: none } } }"""
STYLED = """<p class=old>0<p class="old kept">1<div id=plan><p class=tip>0<p class="tip open">2</div><p class="a b">3
<p class=wide>4<p class=narrow>0<p class=old style="display:block">5<p class=firm style="visibility:visible">0"""


@pytest.mark.parametrize("name", ["a.html", "a.mhtml"])
def test_what_a_style_sheet_hides_is_left_out_and_named(name):
    parts = [MIMEText(f"<html>{STYLED}", "html", "utf-8"), MIMEText(SHEET, "css", "utf-8")]
    archive, plain = MIMEMultipart("related", _subparts=parts), f"<!doctype html><style>{SHEET}</style>{STYLED}"

    page = read_one(name, archive.as_bytes() if name == "a.mhtml" else plain.encode())

    assert (page.text.split(), "hidden text" in page.remark) == (list("12345"), True)


def test_a_page_that_is_hidden_until_its_script_has_loaded_is_read():
    page = b"<!doctype html><style>[v-cloak]{display:none}</style><script>go()</script><main v-cloak><p>The plan</main>"

    assert read_one("a.html", page).text == "The plan"


def test_html_that_is_source_code_stays_as_it_is():
    saved = f"<!-- saved from url=(0014)about:internet -->{PAGE}"
    folder = zipped({"index.html": PAGE, "saved.html": saved})
    kept, _ = read({"a.zip": folder, "base.html": b"<html>{% block a %}", "app.html": b"<html><script>go()</script>"})

    assert [name for name, each in kept.items() if each.kind != "text"] == ["saved.html"]


def test_a_notebook_gives_its_cells_and_the_text_of_their_outputs():
    outputs = [
        {"output_type": "stream", "text": ["12\n"]},
        {"output_type": "display_data", "data": {"image/png": "iVBOR" * 999, "text/plain": "<Figure>"}},
        {"output_type": "execute_result", "data": {"text/html": ["<p>Fell</p>"], "text/plain": "<HTML object>"}},
        {"output_type": "error", "traceback": ["\x1b[31mKeyError\x1b[0m: 'a'"]},
    ]
    cells = [
        {"cell_type": "code", "source": ["a = 1\n", "plot()"], "outputs": outputs},
        {"cell_type": "markdown", "source": "See ![](data:image/png;base64,iVBOR=)"},
    ]

    notebook = read_one("a.ipynb", json.dumps({"cells": cells}).encode())

    assert [line for line in notebook.text.split("\n") if line not in ("", "[Output]")] == [
        *("[Cell 1, code]", "a = 1", "plot()", "12", "[picture]", "Fell", "KeyError: 'a'"),
        *("[Cell 2, markdown]", "See ![]([picture])"),
    ]
    assert notebook.remark == "Its 2 pictures were not read."


@pytest.mark.parametrize("format_", ["PNG", "JPEG", "WEBP", "GIF"])
def test_a_picture_is_turned_upright_scaled_and_stripped(format_):
    exif, text = Image.Exif(), PngImagePlugin.PngInfo()
    exif[0x0112], exif[0x013B] = 6, "Private"
    text.add_text("Author", "Private")
    data = picture((4000, 2000), format_=format_, exif=exif, pnginfo=text, comment=b"Private")

    document = read_one("stdin", data)

    assert (b"Private" in data, b"Private" in document.pictures[0].data) == (True, False)
    assert [(each.size, each.info) for each in opened(document)] == [
        ((1568, 784)[:: 1 if format_ == "GIF" else -1], {})
    ]


def test_a_tall_picture_comes_in_parts_that_can_be_read():
    parts = opened(read_one("page.png", picture((1200, 6000))))

    assert ({each.width for each in parts}, sum(each.height for each in parts) >= 6000) == ({1200}, True)


@pytest.mark.parametrize("ink", [(0, 0, 0, 255), (255, 255, 255, 255)])
def test_a_drawing_on_nothing_stays_visible(ink):
    drawing = Image.new("RGBA", (20, 20))
    drawing.putpixel((5, 5), ink)
    drawing.save(data := BytesIO(), "PNG")

    darkest, lightest = opened(read_one("a.png", data.getvalue()))[0].convert("L").getextrema()

    assert lightest - darkest > 200


def test_an_animation_is_named_and_a_vast_picture_is_refused():
    moving = picture(format_="GIF", save_all=True, append_images=[Image.new("RGB", (320, 60), "red")])
    kept, left_out = read({"a.gif": moving, "b.png": picture((11_000, 10_000), 0, mode="1")})

    assert ("first frame" in kept["a.gif"].remark, "million pixels" in left_out["b.png"]) == (True, True)


def test_a_folder_of_screenshots_is_taken_and_the_icons_of_a_repository_are_not():
    shots, code = {"1.png": picture(), "notes.md": "See."}, {"icon.png": picture(), "a.py": "a", "b.py": "b"}
    kept, left_out = read({"shots.zip": zipped(shots), "code.zip": zipped(code)})

    assert (kept["1.png"].kind, list(left_out)) == ("picture", ["icon.png"])


def test_a_list_in_a_page_keeps_its_numbers():
    page = read_one("a.html", b"<html><ol type=a><li>One<li value=9>Two</ol><ol reversed><li>X<li>Y</ol>")

    assert page.text.split() == ["a.", "One", "i.", "Two", "2.", "X", "1.", "Y"]
