format: jb-book
root: book/welcome.ipynb
parts:
  - caption: The results
    chapters:
      - file: book/scorecard.ipynb
      - file: book/which-method
  - caption: Foundations
    chapters:
      - file: notebooks/0-foundations/1-map
      - file: notebooks/0-foundations/2-reinforcement-learning
      - file: notebooks/0-foundations/3-testing-explanations
  - caption: "Chapter 1: Decision trees for a visual agent"
    chapters:
      - file: notebooks/1-policy-trees/1-question
      - file: notebooks/1-policy-trees/5-method
      - file: notebooks/1-policy-trees/6-experiment
      - file: notebooks/1-policy-trees/7-does-it-hold
      - file: notebooks/1-policy-trees/8-doing-better
      - file: notebooks/1-policy-trees/9-your-agent
      - file: notebooks/1-policy-trees/10-any-agent
      - file: notebooks/1-policy-trees/2-ppo
      - file: notebooks/1-policy-trees/3-ml-agents
      - file: notebooks/1-policy-trees/4-onnx-to-keras
      - file: notebooks/1-policy-trees/11-exercises
  - caption: "Chapter 2: Chances of success in an escape room"
    chapters:
      - file: notebooks/2-success/1-question
      - file: notebooks/2-success/2-method
      - file: notebooks/2-success/3-experiment
      - file: notebooks/2-success/4-does-it-hold
      - file: notebooks/2-success/5-doing-better
      - file: notebooks/2-success/6-your-agent
      - file: notebooks/2-success/7-continuous
      - file: notebooks/2-success/8-exercises
  - caption: "Chapter 3: Pruning a sign classifier"
    chapters:
      - file: notebooks/3-pruning/1-question
      - file: notebooks/3-pruning/2-method
      - file: notebooks/3-pruning/3-experiment
      - file: notebooks/3-pruning/4-does-it-hold
      - file: notebooks/3-pruning/5-doing-better
      - file: notebooks/3-pruning/6-your-model
      - file: notebooks/3-pruning/7-exercises
  - caption: "Chapter 4: An explanation as a reward"
    chapters:
      - file: notebooks/4-vrail/1-question
      - file: notebooks/4-vrail/2-method
      - file: notebooks/4-vrail/3-experiment
      - file: notebooks/4-vrail/4-does-it-hold
      - file: notebooks/4-vrail/5-doing-better
      - file: notebooks/4-vrail/5-helping-a-learner
      - file: notebooks/4-vrail/6-your-environment
      - file: notebooks/4-vrail/7-exercises
  - caption: "Chapter 5: Sentences about a detector"
    chapters:
      - file: notebooks/5-summaries/1-question
      - file: notebooks/5-summaries/2-method
      - file: notebooks/5-summaries/3-experiment
      - file: notebooks/5-summaries/4-report
      - file: notebooks/5-summaries/5-does-it-hold
      - file: notebooks/5-summaries/6-doing-better
      - file: notebooks/5-summaries/7-sea
      - file: notebooks/5-summaries/8-your-model
      - file: notebooks/5-summaries/9-exercises
  - caption: For lecturers
    chapters:
      - file: book/teaching.ipynb
      - file: book/capstone.ipynb
  - caption: Reference
    chapters:
      - file: book/glossary
      - file: book/manual
        sections:
          - file: docs/install
          - file: docs/commands
          - file: docs/course
          - file: docs/reports
          - file: docs/files
          - file: docs/summaries
          - file: docs/agents
          - file: docs/trees
          - file: docs/convert
          - file: docs/arena
          - file: docs/success
          - file: docs/pruning
          - file: docs/vrail
          - file: docs/formats
          - file: docs/benchmarks
          - file: docs/labs
          - file: docs/development
      - file: book/api
      - file: book/sources
