format: jb-book
root: book/index
parts:
  - caption: The papers
    chapters:
      - file: book/chapters/ozyurt2021
      - file: book/chapters/ozcan2021
      - file: book/chapters/narin2021
      - file: book/chapters/ayalew2022
      - file: book/chapters/gopatoti2022
      - file: book/scoreboard
  - caption: Across the papers
    chapters:
      - file: book/evidence/external
      - file: book/chapters/transfer
      - file: book/chapters/shortcuts
      - file: book/evidence/equal-terms
      - file: book/evidence/seeds
      - file: book/chapters/leaks
      - file: book/advice
      - file: book/checklist
  - caption: The study
    chapters:
      - file: book/protocols
      - file: book/glossary
      - file: book/data
      - file: book/limits
      - file: book/provenance
      - file: book/performance
      - file: book/bibliography
  - caption: Manual
    chapters:
      - file: book/manual/rerun
      - file: book/manual/own-data
      - file: book/manual/descriptions
      - file: book/manual/audit
      - file: book/manual/own-model
      - file: book/chapters/own_model
      - file: book/manual/claims
      - file: book/manual/batches
      - file: book/manual/results
      - file: book/manual/library
      - file: book/manual/api
