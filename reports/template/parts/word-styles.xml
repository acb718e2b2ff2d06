{# Only colours come from outside, and they are six hexadecimal digits. #}
{% autoescape false %}
{% macro paragraph(id, name, layout="", text="") %}
<w:style w:type="paragraph" w:styleId="{{ id }}"><w:name w:val="{{ name }}"/>{% if id != "Normal" %}<w:basedOn w:val="Normal"/>{% endif %}<w:qFormat/><w:pPr>{{ layout }}</w:pPr><w:rPr>{{ text }}</w:rPr></w:style>
{% endmacro %}
{% macro heading(size) %}<w:b/><w:color w:val="{{ primary }}"/><w:sz w:val="{{ size }}"/>{% endmacro %}
{% macro spacing(before, after) %}<w:spacing w:before="{{ before }}" w:after="{{ after }}"/>{% endmacro %}
{{ paragraph("Normal", "Normal", "", '<w:rFonts w:ascii="Arial" w:hAnsi="Arial"/><w:color w:val="' ~ ink ~ '"/><w:sz w:val="20"/>') }}
{{ paragraph("BodyText", "Body Text", spacing(100, 100)) }}
{{ paragraph("Compact", "Compact", spacing(20, 20), '<w:sz w:val="18"/>') }}
{{ paragraph("Compactlead", "Compact lead", "<w:keepNext/>" ~ spacing(20, 20), '<w:sz w:val="18"/>') }}
{{ paragraph("Title", "Title", spacing(0, 120), heading(38)) }}
{% for level, size in [(1, 30), (2, 23)] %}
{{ paragraph("Heading" ~ level, "heading " ~ level, "<w:keepNext/>" ~ spacing(260, 80) ~ '<w:outlineLvl w:val="' ~ (level - 1) ~ '"/>', heading(size)) }}
{% endfor %}
{% set small = '<w:color w:val="56616e"/><w:sz w:val="18"/>' %}
{{ paragraph("Aside", "Aside", spacing(60, 60), small) }}
{{ paragraph("Asidelead", "Aside lead", "<w:keepNext/>" ~ spacing(60, 60), small) }}
{{ paragraph("Lead", "Lead", "<w:keepNext/>" ~ spacing(100, 100)) }}
<w:style w:type="character" w:styleId="VerbatimChar"><w:name w:val="Verbatim Char"/><w:rPr><w:rFonts w:ascii="Consolas" w:hAnsi="Consolas"/><w:sz w:val="18"/></w:rPr></w:style>
{{ paragraph("Equation", "Equation", '<w:shd w:val="clear" w:color="auto" w:fill="f4f6f9"/>' ~ spacing(120, 120)) }}
{% for tone, colour, tint in [("ok", "006b4f", "e5f5ee"), ("handled", "005c91", "e4f1fa"), ("attention", "a03f00", "fdeee2"), ("unchecked", "4d5763", "eef0f3"), ("soft", "56616e", none)] %}
<w:style w:type="character" w:customStyle="1" w:styleId="Text{{ tone }}"><w:name w:val="Text {{ tone }}"/><w:rPr><w:color w:val="{{ colour }}"/></w:rPr></w:style>
{% if tint %}
{{ paragraph("Verdict" ~ tone, "Verdict " ~ tone, '<w:pBdr><w:left w:val="single" w:sz="24" w:space="6" w:color="' ~ colour ~ '"/></w:pBdr><w:shd w:val="clear" w:color="auto" w:fill="' ~ tint ~ '"/>' ~ spacing(120, 120)) }}
{% endif %}
{% endfor %}
{% macro margins(side) %}<w:tblCellMar><w:left w:w="{{ side }}" w:type="dxa"/><w:right w:w="{{ side }}" w:type="dxa"/></w:tblCellMar>{% endmacro %}
<w:style w:type="table" w:customStyle="1" w:styleId="Panels"><w:name w:val="Panels"/><w:tblPr>{{ margins(40) }}</w:tblPr><w:trPr><w:cantSplit/></w:trPr></w:style>
<w:style w:type="table" w:default="1" w:styleId="Table"><w:name w:val="Table"/>
<w:tblPr><w:tblBorders><w:bottom w:val="single" w:sz="4" w:color="c5ccd4"/><w:insideH w:val="single" w:sz="4" w:color="dde2e8"/></w:tblBorders>{{ margins(80) }}</w:tblPr><w:trPr><w:cantSplit/></w:trPr>
<w:tblStylePr w:type="firstRow"><w:rPr><w:b/></w:rPr><w:tcPr><w:tcBorders><w:bottom w:val="single" w:sz="8" w:color="56616e"/></w:tcBorders><w:vAlign w:val="bottom"/></w:tcPr></w:tblStylePr>
</w:style>
{% endautoescape %}
