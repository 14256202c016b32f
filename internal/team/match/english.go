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

// isContrast reports whether a word of grammar can turn a task into its opposite.
func isContrast(word string) bool {
	switch word {
	case "before", "after", "not", "no", "off":
		return true
	}
	return false
}

// isGeneric reports whether a stem is used of any work at all, and so says
// nothing about which work is meant.
func isGeneric(stem string) bool {
	switch stem {
	case "ad",
		"add",
		"bug",
		"build",
		"chang",
		"clean",
		"cleanup",
		"code",
		"creat",
		"edit",
		"file",
		"find",
		"fix",
		"get",
		"go",
		"implement",
		"improv",
		"introduc",
		"investig",
		"issu",
		"look",
		"make",
		"modifi",
		"need",
		"new",
		"problem",
		"refactor",
		"resolv",
		"rework",
		"rewrit",
		"src",
		"start",
		"task",
		"tri",
		"updat",
		"use",
		"want",
		"work",
		"write",
		"bump",
		"track",
		"typo",
		"upgrad":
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

// A goal is what an opening verb says will be done. To fix a feature is not to add it.
type goal int

const (
	anyGoal goal = iota
	adding
	fixing
	reworking
)

func goalOf(stem string) goal {
	switch stem {
	case "ad", "add", "build", "creat", "implement", "introduc":
		return adding
	case "fix", "investig", "resolv":
		return fixing
	case "clean", "cleanup", "refactor", "rework", "rewrit":
		return reworking
	}
	return anyGoal
}

// isOtherActivity reports whether a stem turns work on a feature into other work on the
// same feature: testing, documenting, reviewing or removing it.
func isOtherActivity(stem string) bool {
	switch stem {
	case "test", "benchmark", "doc", "document", "review", "audit", "remov", "delet", "drop", "disabl", "revert":
		return true
	}
	return false
}
