package match

// isFiller reports whether a word in lower case is only grammar.
func isFiller(word string) bool {
	switch word {
	case "about", "after", "again", "all", "also", "am", "an", "and", "any", "anybody", "anyone", "anything", "are",
		"as", "at",
		"be", "because", "been", "before", "being", "both", "but", "by", "can", "could", "did", "do", "does", "doing",
		"don", "done", "down", "each", "else", "for", "from", "had", "has", "have", "he", "her", "here", "him", "his",
		"how",
		"if", "in", "into", "is", "isn", "it", "its", "just", "let", "ll", "may", "me", "more", "must", "my", "no",
		"not",
		"now", "of", "off", "on", "once", "only", "onto", "or", "other", "our", "out", "over", "please", "re", "she",
		"should", "so", "some", "someone", "something", "than", "that", "the", "their", "them", "then", "there",
		"these", "they",
		"this", "those", "through", "to", "too", "under", "up", "us", "ve", "very", "via", "was", "we", "were", "what",
		"when", "where", "whether", "which", "while", "who", "why", "will", "with", "would", "yet", "you", "your":
		return true
	}
	return false
}

// isPlace reports whether a word is a preposition that may say where work is done.
func isPlace(word string) bool {
	switch word {
	case "to", "in", "into", "on", "of", "for", "from":
		return true
	}
	return false
}

// isGeneric reports whether a stem is used of any work at all, and so says
// nothing about which work is meant.
func isGeneric(stem string) bool {
	switch stem {
	case "ad", "add", "bug", "build", "chang", "clean", "cleanup", "code", "creat", "edit", "file", "fix", "get", "go",
		"implement", "improv", "introduc", "investig", "issu", "look", "make", "modifi", "need", "new", "problem",
		"refactor", "resolv",
		"rework", "rewrit", "src", "start", "task", "tri", "updat", "use", "want", "work", "write",
		"bump", "track", "typo", "upgrad":
		return true
	}
	return false
}

// isCommon reports whether a stem turns up all over any software project. A
// small team has too few texts for its own statistics to show that.
func isCommon(stem string) bool {
	switch stem {
	case "api", "app", "class", "compon", "data", "doc", "endpoint", "error", "featur", "function", "handl", "latest",
		"logic",
		"method", "modul", "move", "page", "servic", "support", "test", "type", "unit", "user", "version":
		return true
	}
	return false
}

// isDecision reports whether a stem announces something that was settled.
func isDecision(stem string) bool {
	switch stem {
	case "agre", "chose", "chosen", "convent", "decid", "decis", "polici", "settl": //nolint:misspell // these are stems
		return true
	}
	return false
}

// An activity is what is done to the subject of a piece of work. Testing a feature
// is not the same work as building it, however many words the two share.
type activity int

const (
	building activity = iota
	verifying
	documenting
	reviewing
)

// isMaking reports whether a stem is a verb for making something new.
func isMaking(stem string) bool {
	switch stem {
	case "ad", "add", "build", "creat", "implement":
		return true
	}
	return false
}

func activityOf(stem string) activity {
	switch stem {
	case "test":
		return verifying
	case "doc", "document":
		return documenting
	case "review", "audit":
		return reviewing
	}
	return building
}
