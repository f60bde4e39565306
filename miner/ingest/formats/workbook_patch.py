"""Rewrites the cells of an xlsx or ods file that fastexcel misreads or rejects."""

import html
import io
import re
import zipfile

_STYLES_PATH = "xl/styles.xml"
_NUMBER_FORMAT_PATTERN = re.compile(
    r'<(?:\w+:)?numFmt\b(?=[^>]*numFmtId="(\d+)")[^>]*formatCode="([^"]*)"'
)
_CELL_STYLES_PATTERN = re.compile(r"<(?:\w+:)?cellXfs\b.*?</(?:\w+:)?cellXfs>", re.DOTALL)
_STYLE_PATTERN = re.compile(r'<(?:\w+:)?xf\b(?:[^>]*numFmtId="(\d+)")?')
_FORMAT_TOKEN_PATTERN = re.compile(r'0|"[^"]*"|\\.|[- ]')
_ERROR_CELL_PATTERN = re.compile(rb'<((?:\w+:)?c)\b[^>]*\bt="e"[^>]*(?<!/)>.*?</\1>', re.DOTALL)
_ODS_CONTENT_PATH = "content.xml"
_ODS_ERROR = b'value-type="error"'
_ODS_ERROR_CELL_PATTERN = re.compile(
    rb"<(table:table-cell)\b(?=[^>]*%s)"
    rb'(?:(?=[^>]*( table:number-columns-repeated="\d+")))?[^>]*(?<!/)>.*?</\1>' % _ODS_ERROR,
    re.DOTALL,
)


def needs_cell_rewrite(archive: zipfile.ZipFile) -> bool:
    is_ods = _ODS_CONTENT_PATH in archive.namelist()
    return (
        _ODS_ERROR in archive.read(_ODS_CONTENT_PATH)
        if is_ods
        else bool(_find_padding_styles(archive))
    )


def _find_padding_styles(archive: zipfile.ZipFile) -> dict[bytes, list[str]]:
    """Return the tokens of zero-padding formats, such as `00000` or `"SKU-"000`, by style index."""
    styles = (
        archive.read(_STYLES_PATH).decode(errors="replace")
        if _STYLES_PATH in archive.namelist()
        else ""
    )
    format_codes = {
        format_id: html.unescape(code).partition(";")[0]
        for format_id, code in _NUMBER_FORMAT_PATTERN.findall(styles)
    }
    tokens_by_format = {
        format_id: _FORMAT_TOKEN_PATTERN.findall(code) for format_id, code in format_codes.items()
    }
    padding_formats = {
        format_id: tokens
        for format_id, tokens in tokens_by_format.items()
        if "".join(tokens) == format_codes[format_id] and tokens.count("0") > 1
    }
    style_format_ids = _STYLE_PATTERN.findall("".join(_CELL_STYLES_PATTERN.findall(styles)))
    return {
        b"%d" % style_index: padding_formats[format_id]
        for style_index, format_id in enumerate(style_format_ids)
        if format_id in padding_formats
    }


def _format_digits(digits: str, tokens: list[str]) -> str:
    """Return `digits` as Excel displays them with the format `tokens`."""
    digits = digits.zfill(tokens.count("0"))
    extra_digit_count = len(digits) - tokens.count("0")
    digit_groups = iter([digits[: extra_digit_count + 1], *digits[extra_digit_count + 1 :]])
    return "".join(
        next(digit_groups) if token == "0" else token.strip('"').removeprefix("\\")
        for token in tokens
    )


def rewrite_cells(archive: zipfile.ZipFile) -> bytes:
    """Return a copy of `archive` with zero-padded numbers as text, and without error cells."""
    styles = _find_padding_styles(archive)
    padded_cell_pattern = re.compile(
        rb'<((?:\w+:)?)c( r="\w+")?(?=[^>]* s="(%s)")(?![^>]* t="[^n])[^>]*>'
        rb"(?:<\1f\b[^>]*(?:/>|>[^<]*</\1f>))?<\1v>(\d+)(?:\.0+)?</\1v>"
        % b"|".join(styles or [b"none"])
    )

    def convert_to_text_cell(cell: re.Match[bytes]) -> bytes:
        text = html.escape(_format_digits(cell[4].decode(), styles[cell[3]])).encode()
        return b'<%sc%s t="str"><%sv>%s</%sv>' % (cell[1], cell[2] or b"", cell[1], text, cell[1])

    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as copy:
        for name in archive.namelist():
            part = archive.read(name)
            if name.startswith("xl/worksheets/"):
                part = padded_cell_pattern.sub(
                    convert_to_text_cell, _ERROR_CELL_PATTERN.sub(rb"", part)
                )
            elif name == _ODS_CONTENT_PATH:
                part = _ODS_ERROR_CELL_PATTERN.sub(rb"<\1\2/>", part)
            copy.writestr(name, part)
    return content.getvalue()
