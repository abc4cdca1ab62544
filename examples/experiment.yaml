# evigate experiment examples/experiment.yaml --generator http://127.0.0.1:8080
cases: probes/en
conditions: [A, B, C, D, E, F, G]
repeats: 3
max_tokens: 32
temperature: 0.7
