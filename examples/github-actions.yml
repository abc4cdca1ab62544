# Fails a pull request whose answers are less faithful than the baseline's.
# It assumes that `evigate` is among your requirements, and that `./generate.sh` prints your cases.
name: Faithfulness
on: pull_request

permissions:
  contents: read
  security-events: write

jobs:
  evigate:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: actions/cache@v4
        with:
          path: ~/.cache/huggingface
          key: evigate-models
      - run: pip install -r requirements.txt
      - run: ./generate.sh > cases.jsonl
      # Exit 1 only means that some answer was rejected. Whether that is new is for `compare` to say.
      - run: evigate check cases.jsonl --format jsonl --output candidate.jsonl || [ $? -eq 1 ]
      - run: evigate compare baseline.jsonl candidate.jsonl --format markdown >> "$GITHUB_STEP_SUMMARY"
      - if: failure()
        run: |
          evigate check cases.jsonl --format html --output report.html || [ $? -eq 1 ]
          evigate check cases.jsonl --format sarif --output report.sarif || [ $? -eq 1 ]
      - if: failure()
        uses: actions/upload-artifact@v4
        with:
          name: evigate-report
          path: report.html
      - if: failure()
        uses: github/codeql-action/upload-sarif@v3
        with:
          sarif_file: report.sarif
