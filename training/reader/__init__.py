"""Training the word reader's tagger, on labelled sentences and on public corpora.

The tagger is two bidirectional LSTM layers, over a learned and a fixed vector for each word. The
fixed vectors are the 112 main components of the encoder's output for each of 18,000 words. The
encoder is not changed. One network serves both sizes, as it is trained with and without it.

A fifth of Restaurants-8k, CLINC150 and NLU++ is held out, and so is a fifth of CLINC150's intents.
`benchmarks/sentences/` was written by models that saw no training sentence, and is never trained
on, though `en-gaps.txt` was written after reading the errors on `dev-en`. The thresholds in
`reading/words/guesses.py` were chosen on the `dev` sentences. Most sentences of `tests/reading/`
are trained on, so those tests measure nothing.

The bundled weights are from one run with seed 0, which was resumed after 12 epochs for 7 more with
the last sentences added. So a new run gives similar weights, and not the same ones.
"""
