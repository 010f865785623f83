"""Words as the book's search sees them: numbers stay whole, and accents do not count."""

import re
import unicodedata

from sphinx.search.en import SearchEnglish

WORD = r"\d+(?:\.\d+)+|\w+"
# Sphinx drops a query of digits alone, so both sides put this before a whole number.
WHOLE_NUMBER = "_"


class NumbersAndNames(SearchEnglish):
    # The browser must cut a query as `split` cuts the pages.
    js_splitter_code = rf"""
    var splitQuery = (query) =>
      (query.normalize("NFD").replace(/\p{{M}}/gu, "").match(/{WORD}/g) || [])
        .map((word) => word.replace(/^\d+$/, "{WHOLE_NUMBER}$&"));
    """

    def split(self, input: str) -> list[str]:
        letters = unicodedata.normalize("NFD", input)
        plain = "".join(letter for letter in letters if not unicodedata.combining(letter))
        words = re.findall(WORD, plain, re.ASCII)
        return [WHOLE_NUMBER + word if word.isdigit() else word for word in words]
