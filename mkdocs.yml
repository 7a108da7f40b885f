site_name: edutree
strict: true
use_directory_urls: false  # So that site/ can be read from disk.
hooks: [scripts/manual.py]
validation:
  anchors: warn
  unrecognized_links: warn
theme: readthedocs
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [python]
          options:
            docstring_style: numpy
            # Docstrings describe related parameters together and leave types to the signature.
            docstring_options: {warnings: false}
            docstring_section_style: list
            filters: ["!^_"]
            heading_level: 3
            inherited_members: true
            merge_init_into_class: true
            separate_signature: true
            show_bases: false
            show_root_heading: true
            show_source: false
