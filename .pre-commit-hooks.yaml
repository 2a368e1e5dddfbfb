# A proof can break when a file that it uses changes, so the hook checks whole directories.
- id: stepcheck
  name: stepcheck
  description: Check every step of the proof files and annotated documents under the directories in `args`
  language: python
  language_version: python3.15
  entry: stepcheck check
  args: ["."]
  pass_filenames: false
  files: (?i)(\.(proof|tex|sty|cls|md|markdown|qmd|rmd|ipynb)|(^|/)(stepcheck|pyproject)\.toml)$
  require_serial: true
