package mask

import "strings"

// isGibberish reports whether less than half of a value is words. A generated password can start like a
// reference or have the punctuation of a call, but code and placeholders are made of words.
func isGibberish(value string) bool {
	const shortest = 10
	isVariable := strings.HasPrefix(value, "$") && isIdentifier("_"+strings.Trim(value, "${}"))
	if len(value) < shortest || isVariable || !mixesCase(value) || strings.Contains(value, " ") {
		return false
	}
	inWords := 0
	for _, word := range wordsOf(value) {
		if isWordLike(word) {
			inWords += len(word)
		}
	}
	return 2*inWords < len(value) && !strings.Contains(value, Mark)
}

// isWordLike reports whether a run of lower-case letters could be a word, or an abbreviation such as "cfg".
func isWordLike(word string) bool {
	const abbreviation, lettersPerVowel = 3, 6
	vowels := count(word, func(c byte) bool { return strings.IndexByte("aeiouy", c) >= 0 })
	return len(word) == abbreviation || len(word) > abbreviation && len(word) <= vowels*lettersPerVowel
}
