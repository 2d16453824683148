"""Questions a running application, and holds the copy against it. All I/O is handed in, as a `Wire`.

`routes` says what may be called, `things` what the answers have shown, `addresses` and `inputs` what to
send. `instance` is the only way out, and applies every safety rule. `plan` orders the experiments of
`explore`. `walk` and `rehearsal` draw the calls that `proof` compares and `shrinking` shortens.
"""
