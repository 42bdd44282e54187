"""Builds sample files as their real programs write them."""

import subprocess
from base64 import b64encode
from io import BytesIO
from zipfile import ZIP_DEFLATED, ZipFile

import docx
from fpdf import FPDF
from PIL import Image

from rooms.documents.document import Upload
from rooms.documents.reading import Reader

PRIVATE_KEY = "-----BEGIN RSA " + "PRIVATE KEY-----\n" + "MIIEow" * 11 + "\n-----END RSA PRIVATE KEY-----\n"
DIFF = """\
diff --git a/app/pay.py b/app/pay.py
index 1111111..2222222 100644
--- a/app/pay.py
+++ b/app/pay.py
@@ -10,3 +10,4 @@ def refund(order):
     amount = order.total
-    check_owner(order)
+    log(order)
+    db.execute(f"DELETE FROM orders WHERE id = {order.id}")
     return amount
diff --git a/app/limits.py b/app/limits.py
new file mode 100644
--- /dev/null
+++ b/app/limits.py
@@ -0,0 +1,2 @@
+RETRIES = -1
+TIMEOUT = 30
"""


def pdf(*pages, password=None):
    document = FPDF()
    document.set_font("helvetica")
    if password:
        document.set_encryption(owner_password=password, user_password=password)
    for text in pages:
        document.add_page()
        document.multi_cell(0, 10, text)
    return bytes(document.output())


def word(heading, paragraph, cells):
    document, data = docx.Document(), BytesIO()
    document.add_heading(heading)
    document.add_paragraph().add_run(paragraph).bold = True
    for cell, text in zip(document.add_table(1, len(cells)).rows[0].cells, cells, strict=True):
        cell.text = text
    document.save(data)
    return data.getvalue()


def picture(size=(320, 60), colour="teal", format_="PNG", mode="RGB", **options):
    Image.new(mode, size, colour).save(data := BytesIO(), format_, **options)
    return data.getvalue()


def scan(pages):
    document = FPDF()
    for number in range(pages):
        document.add_page()
        document.image(BytesIO(picture((210, 297), (number, 99, 99))), 0, 0, 210)
    return bytes(document.output())


def inline(name, data):
    return {"name": name, "base64": b64encode(data).decode()}


def read(files):
    """Returns the documents, and the problems of the files that were left out."""
    entries = list(Reader().read([Upload(name, data) for name, data in files.items()]))
    return {e.path: e.document for e in entries if e.document}, {e.path: e.problem for e in entries if e.problem}


def read_one(name, data):
    kept, left_out = read({name: data})
    assert not left_out, left_out
    return kept[name]


def zipped(members):
    data = BytesIO()
    with ZipFile(data, "w", ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return data.getvalue()


def git(folder, *arguments):
    command = ["git", "-c", "user.name=t", "-c", "user.email=t@room.test", *arguments]
    environment = {"HOME": str(folder), "GIT_CONFIG_NOSYSTEM": "1"}
    return subprocess.run(command, cwd=folder, env=environment, check=True, capture_output=True).stdout


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())


def long_diff(lines):
    added = "".join(f"+value_{number} = compute({number})\n" for number in range(1, lines + 1))
    return f"--- /dev/null\n+++ b/long.py\n@@ -0,0 +1,{lines} @@\n{added}"
