"""The look of the Word file: its styles, which readers can change in Word like any others."""

import io
import re
import zipfile

from leastwise.report.words import templates
from leastwise.wording.brand import Brand


def styled(document: bytes, brand: Brand) -> bytes:
    """Ours replace pandoc's styles of the same id."""
    ours = (
        templates()
        .get_template("word-styles.xml")
        .render(primary=brand.primary[1:], ink=brand.foreground[1:])
    )
    replaced = "|".join(re.findall(r'w:styleId="([^"]*)"', ours))
    with (
        zipfile.ZipFile(io.BytesIO(document)) as source,
        zipfile.ZipFile(copy := io.BytesIO(), "w") as target,
    ):
        for member in source.infolist():
            content = source.read(member)
            if member.filename == "word/styles.xml":
                styles = re.sub(
                    rf'(?s)<w:style [^>]*w:styleId="(?:{replaced})".*?</w:style>', "", content.decode()
                )
                content = styles.replace("</w:styles>", f"{ours}</w:styles>").encode()
            target.writestr(member, content)
    return copy.getvalue()
