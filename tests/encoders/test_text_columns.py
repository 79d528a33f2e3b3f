import numpy as np
from reviews import LABELS, reviews

import ldlkit


def test_texts_and_their_pair_get_embeddings_beside_the_words(text_encoder, tmp_path):
    table = reviews(60).assign(reply=reviews(60, seed=1)["review"])
    model = ldlkit.fit_dataset("auto", ldlkit.read_dataset(table, LABELS, encoder=text_encoder))
    blocks, X = model[0].blocks(), model[0].transform(table).toarray()
    reply, review, gaps = (
        X[:, slice(*blocks[f"{name} (embedding)"])]
        for name in ("reply", "review", "reply ~ review")
    )
    expected = ldlkit.TextEmbedder(text_encoder).fit_transform(table["review"])
    np.testing.assert_array_equal(review, expected)
    np.testing.assert_allclose(gaps, np.abs(reply - review), atol=1e-7)
    assert "review (n-grams)" in blocks
    ldlkit.save(model, path := tmp_path / "model.ldl")
    np.testing.assert_array_equal(ldlkit.load(path).predict(table), model.predict(table))
