title: Five COVID-19 imaging papers, rerun
author: the covidlib contributors
copyright: "2027"
only_build_toc_files: true
exclude_patterns: [".*", "**/.*", _build, runs, book/findings]
bibtex_bibfiles: [book/references.bib]

execute:
  execute_notebooks: "off" # chapters are already executed: see `covidlib run --publish`

sphinx:
  local_extensions: {book._ext.extension: .}
  extra_extensions: [sphinx.ext.autodoc, sphinx.ext.napoleon]
  config:
    autodoc_default_options:
      members: true
      exclude-members: set_fit_request, set_score_request, set_transform_request
    autodoc_typehints: none
    default_role: literal
    napoleon_use_ivar: true
    nitpick_ignore_regex: [["py:.*", ".*"]] # docstrings name other libraries' types
    strip_signature_backslash: true # keeps the underscore that ends a learnt attribute
    toc_object_entries: false
    bibtex_reference_style: author_year
    html_static_path: [book/_static]
    html_context: {default_mode: auto}
    html_css_files: [book.css]
    html_js_files: [find.js, page.js, scoreboard.js]
    html_theme_options:
      extra_footer: A replication study. Nothing here is a diagnostic tool.
      navbar_persistent: [] # the sidebar already has a search box
      use_download_button: false
      use_fullscreen_button: false
      show_toc_level: 2
    mathjax_path: mathjax/tex-svg-full.js # served by the site itself: no page asks another host
    myst_heading_anchors: 3
    nb_merge_streams: true
