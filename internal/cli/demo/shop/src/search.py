def search(index, words):
    return index.lookup(words.lower().split())
