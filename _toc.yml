format: jb-book
root: book/welcome
parts:
  - caption: "Chapter 3: Pruning a sign classifier"
    chapters:
      - file: notebooks/3-pruning/1-question
      - file: notebooks/3-pruning/2-method
      - file: notebooks/3-pruning/3-experiment
      - file: notebooks/3-pruning/4-does-it-hold
      - file: notebooks/3-pruning/5-doing-better
      - file: notebooks/3-pruning/6-your-model
      - file: notebooks/3-pruning/7-exercises
  - caption: Reference
    chapters:
      - file: book/sources
