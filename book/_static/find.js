// A search result opens its page at the first match, marked, with any fold around it open.
(() => {
  const plain = (text) => text.replace(/\P{ASCII}/gu, (c) => c.normalize("NFD").slice(0, c.length)).toLowerCase();

  // On the search page: hand the query's words to the page that is opened.
  document.addEventListener("pointerover", addWords);
  document.addEventListener("focusin", addWords);
  document.addEventListener("click", addWords, true);
  function addWords(event) {
    const link = event.target.closest?.("#search-results a");
    if (!link) return;
    localStorage.removeItem("sphinx_highlight_terms"); // or Sphinx would mark them too
    const query = new URLSearchParams(location.search).get("q") || "";
    const words = splitQuery(query.toLowerCase()).filter((word) => !stopwords.includes(word));
    const address = new URL(link.href);
    address.searchParams.set("find", words.map(asOnThePage).join(" "));
    link.href = address;
  }

  // What a word shares with its stem, since the search also finds "leaks" for "leaking".
  function asOnThePage(word) {
    let stem = new Stemmer().stemWord(word);
    while (!word.startsWith(stem)) stem = stem.slice(0, -1);
    return stem.replace(/^_(?=\d+$)/, "");
  }

  function mark(article, pattern) {
    const walker = document.createTreeWalker(article, NodeFilter.SHOW_TEXT);
    const texts = [];
    while (walker.nextNode()) texts.push(walker.currentNode);
    for (const text of texts) {
      if (text.parentElement.closest("script, style, svg, select, mjx-container")) continue;
      // From the end, so that the earlier matches keep their places.
      for (const match of [...plain(text.data).matchAll(pattern)].reverse()) {
        const range = new Range();
        range.setStart(text, match.index);
        range.setEnd(text, match.index + match[0].length);
        range.surroundContents(document.createElement("mark"));
      }
    }
  }

  addEventListener("load", async () => {
    const words = new URLSearchParams(location.search).get("find")?.match(/[\w.]+/g);
    const article = document.querySelector("article.bd-article");
    if (!words || !article) return;
    await window.MathJax?.startup?.promise; // formulas move the text below them
    const wholeWords = words.map((w) => w.replaceAll(".", "\\.") + (/\d$/.test(w) ? "(?!\\.?\\d)" : "[a-z]*"));
    mark(article, new RegExp(`(?<![a-z0-9]|\\d\\.)(?:${wholeWords.join("|")})`, "g"));
    const section = document.getElementById(location.hash.slice(1));
    const first = section?.querySelector("mark") || article.querySelector("mark");
    for (let fold = first?.closest("details"); fold; fold = fold.parentElement.closest("details")) {
      fold.open = true;
    }
    first?.scrollIntoView({ block: "center", inline: "center", behavior: "instant" });
  });
})();
