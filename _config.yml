title: Explanations You Can Check
author: the xaibook authors
copyright: "2026"
only_build_toc_files: true
exclude_patterns: [".*", "**/.*", _build, node_modules]

# `xaibook build` runs the notebooks with papermill and turns this off. It is here so that a
# plain `jupyter-book build .` gives pages with outputs too.
execute:
  execute_notebooks: force
  timeout: 600

parse:
  myst_enable_extensions: [colon_fence, dollarmath]

html:
  home_page_in_navbar: true

latex:
  use_jupyterbook_latex: false

launch_buttons:
  binderhub_url: ""

sphinx:
  recursive_update: true
  config:
    # Jupyter Book's own, less those that we do not use. Its Thebe puts an error in every console.
    extensions:
      - myst_nb
      - jupyter_book
      - sphinx_book_theme
      - sphinx_comments  # Jupyter Book always configures it.
      - sphinx_copybutton
      - sphinx_external_toc
      - sphinx_togglebutton
      - xaibook.book.boxes
      - xaibook.book.offline_maths
      - xaibook.book.reference
      - xaibook.book.runtime
      - xaibook.book.search
      - xaibook.book.tables
    html_title: Explanations You Can Check
    html_static_path: [book/_static]
    html_css_files: [book.css]
    html_js_files: [[book.js, {defer: defer}]]
    html_context:
      default_mode: auto  # Light or dark, as the reader's system is.
    html_theme_options:
      navbar_persistent: []  # Without this the sidebar's button does nothing.
    autodoc_default_options: {members: true, member-order: bysource}
    autodoc_mock_imports: [keras, tensorflow]  # They take seconds to load.
    autodoc_preserve_defaults: true
    autodoc_typehints: none
    napoleon_use_ivar: true
    python_use_unqualified_type_names: true
    nitpick_ignore_regex: [["py:(class|exc)", ".*"]]  # Types from outside the reference.
    myst_heading_anchors: 3
    smartquotes: false  # They turn an option's two hyphens into a dash.
    mathjax_path: vendor/tex-svg-full.js
    nb_ipywidgets_js: {}
    nb_mime_priority_overrides: [[html, application/vnd.jupyter.widget-view+json, null]]
    suppress_warnings: [mystnb.unknown_mime_type]  # What a page records is not for showing.
    nb_output_stderr: error
    nb_render_markdown_format: myst
    nb_code_prompt_show: Show the code
    nb_code_prompt_hide: Hide the code
