title: The Risk of Ridge, Exactly
author: the grrnb contributors
copyright: "2027"
project: grrnb
only_build_toc_files: true
exclude_patterns: [".*", "*venv*", src, tests, benchmarks, dist, README.md]

execute:
  execute_notebooks: force
  raise_on_error: true
  show_tb: true
  stderr_output: warn
  timeout: 600

# Fill in the address to get repository, edit and launch buttons: see docs/publishing.md.
repository:
  url: ""
  branch: main
  path_to_book: ""

parse:
  myst_enable_extensions: [colon_fence, deflist, dollarmath]

bibtex_bibfiles: [chapters/references.bib]

latex:
  latex_engine: xelatex
  use_jupyterbook_latex: false
  latex_documents:
    targetname: book.tex

sphinx:
  extra_extensions: [grrnb.book.site]
  config:
    language: en
    myst_heading_anchors: 3
    bibtex_reference_style: author_year
    bibtex_default_style: plain
