package mask

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// isSecret reports whether the value is a credential, given how surely the name stands
// for one. The less sure the name and the syntax are, the more the value must look like one.
func (a *assignment) isSecret(level sensitivity) bool {
	if level == ambiguous && (a.syntax == flag || a.isEnvironment() || a.inConnectionString()) {
		level = sensitive
	}
	switch {
	case a.name == "PWD", a.name == "PASS" && a.syntax != shell: // the working directory, and a test's result
		return false
	case level == sensitive && a.isWholeValue() && (isGibberish(a.value) || a.isOpaqueSetting()):
		return true
	case isPlaceholder(a.value), a.isReference(), a.isCode():
		return false
	case level == related:
		isKeyLike := a.isEnvironment() && isMixed(a.value) && len(a.value) >= 10 // as in STRIPE_KEY=k3y4567890
		return isKeyLike || isRandom(a.value) && a.syntax != adjacent
	case a.syntax == adjacent:
		return isRandom(a.value) || level == sensitive && isMixed(a.value) && a.isStated()
	case level == ambiguous:
		return isRandom(a.value) || isMixed(a.value) && len(a.value) >= 8 && (a.quoted || !a.inCode())
	case count(a.value, isDigit) == len(a.value):
		return len(a.value) >= 4 && (a.quoted || !a.inCode())
	case a.syntax == flag:
		isUsage := count(a.value, isUpper)+strings.Count(a.value, "_") == len(a.value) // as in --token TOKEN
		return a.quoted || !isUsage
	case a.syntax == shell && a.isEnvironment():
		return true
	case a.quoted, a.separator == ">":
		return a.isSecretLiteral()
	}
	return a.isSecretWord()
}

// isWholeValue reports whether the value is all that is assigned: a string, or the rest of its line.
func (a *assignment) isWholeValue() bool {
	endsStatement := a.quoted || endsLine(strings.TrimLeft(a.after, trailingPunctuation))
	return a.syntax != adjacent && endsStatement
}

// isOpaqueSetting reports whether a line of settings has a long, mixed value that does not say where a
// credential is. A generated password can resemble code by chance, so such a value is masked unless all of it does.
func (a *assignment) isOpaqueSetting() bool {
	const shortest = 12
	closing := a.after[:len(a.after)-len(strings.TrimLeft(a.after, `"'`+trailingPunctuation))]
	inSettings := a.isEnvironment() || a.syntax != code && startsLine(strings.TrimSuffix(a.before, "- "))
	if !inSettings || !endsLine(a.after[len(closing):]) || strings.ContainsAny(closing, ",;") {
		return false
	}
	value := a.value
	if !a.quoted {
		value += closing
	}
	isOpaque := len(value) >= shortest && (mixesCase(value) || isMixed(value)) && !strings.Contains(value, " ")
	return isOpaque && !hasStem(value) && !strings.Contains(value, Mark) && !wholeReference().MatchString(value)
}

// wholeReference matches a value that is a reference or an expression from its start to its end.
var wholeReference = sync.OnceValue(func() *regexp.Regexp {
	return startsWithAny(
		`\$[\w:]+$|%\w+%$|<[\w-]+>$`,     // $VAR, %VAR%, <placeholder>
		`(?:[$#%][{(]|\{\{).*[})]$`,      // ${VAR}, $(command), {{field}}
		`(?:~|\.\.?|/[a-z]+)/|[a-z]+://`, // a path or a URL
		`[A-Za-z]+(?:\.[A-Za-z_]+)+$`,    // form.userInput
		`(?:[\w.]+[(\[<][\w.]*[)\]>])+$`, // readLine(), Optional[str]
	)
})

// isCode reports whether the value is part of a program, and not a literal.
func (a *assignment) isCode() bool {
	if a.quoted {
		closesString := strings.ContainsRune(` +,;)\`, rune(a.value[0])) // as in "token=" + token
		return closesString && !isEncoded(a.value) || strings.Contains(a.value, "${")
	}
	// In a file of settings, a password may well hold a dot or a bracket.
	if a.isEnvironment() && !a.inCode() || a.isSettingLine() && isMixed(a.value) {
		return environmentLookup().MatchString(a.value)
	}
	if a.syntax == code || a.inCode() {
		isNumber := strings.HasPrefix(strings.TrimPrefix(a.value, "-"), "0x") && len(a.value) < 20
		isVariable := isIdentifier(a.value) && len(wordsOf(a.value)) > 1 && sensitivityOf(a.value) != harmless
		if isNumber || isVariable {
			return true
		}
	}
	return isExpression(a.value)
}

// environmentLookup matches the code that programs give a constant such as API_KEY: the start
// of a call or an index, or a field of the program's settings.
var environmentLookup = sync.OnceValue(func() *regexp.Regexp {
	return startsWithAny(
		`[A-Za-z_][\w.]*[(\[]$`,
		`(?i)(?:\w+\.)*(?:env|environ|settings|config|cfg|conf|secrets|vars|self|this|args)\.[\w.]+!?$`,
	)
})

// inConnectionString reports whether it is one of several settings such as Server=db;Pwd=x.
func (a *assignment) inConnectionString() bool {
	return strings.HasSuffix(a.before, ";") && isUpper(a.name[0])
}

// isEnvironment reports whether it sets an environment variable, in a shell or in YAML.
func (a *assignment) isEnvironment() bool {
	return count(a.name, isLower) == 0 && (a.syntax == shell || a.syntax == mapping && !a.inCode())
}

// isStated reports whether a value that merely follows its name is given as that name's:
// in `the password is x`, or `Setenv("PASSWORD", "x")`.
func (a *assignment) isStated() bool {
	isFirstArgument := strings.HasSuffix(a.before, `("`) || strings.HasSuffix(a.before, `('`)
	definesConstant := a.quoted && isFirstArgument && count(a.name, isLower) == 0
	return definesConstant || strings.HasPrefix(a.separator, " is ")
}

// inCode reports whether the assignment is punctuated as in a program, where a bare word
// is a variable or a type.
func (a *assignment) inCode() bool {
	if a.inConnectionString() {
		return false
	}
	after := strings.TrimLeft(a.after, `"' `)
	return after != "" && strings.ContainsRune(",;)]}{|=?", rune(after[0])) || strings.Contains(a.separator, ":=")
}

// isSecretLiteral reports whether a quoted value is a credential, and not a label or
// the name of a field or variable.
func (a *assignment) isSecretLiteral() bool {
	switch {
	case strings.Contains(a.value, " "):
		return a.isEnvironment()
	case isMixed(a.value):
		return true
	}
	isVariable := count(a.value, isLower) == 0
	return len(a.value) >= 4 && !isVariable && !a.repeatsName()
}

// isSecretWord reports whether an unquoted value is a credential, and not a variable, a
// type or the next word of a sentence.
func (a *assignment) isSecretWord() bool {
	identifier := isIdentifier(a.value)
	switch {
	case isRandom(a.value):
		return true
	case isMixed(a.value):
		return !identifier || !a.inCode() || a.isInSentence()
	case a.inCode(), len(a.value) < 3:
		return false
	case a.isEnvironment():
		return endsLine(a.after) || !identifier || len(a.value) >= 12
	case !identifier:
		return endsLine(a.after) || a.syntax == shell
	case typeOrVariable().MatchString(a.value), a.repeatsName():
		return false
	}
	return a.isSettingLine() || a.syntax == shell
}

// isSettingLine reports whether the assignment is a whole line of YAML or the like.
func (a *assignment) isSettingLine() bool {
	return a.syntax == mapping && endsLine(a.after) && startsLine(strings.TrimSuffix(a.before, "- "))
}

// typeOrVariable matches a name in the case styles of code, such as SecretStr, userInput or
// user_input. A word in lower case alone does not count.
var typeOrVariable = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:[a-z]*(?:[A-Z][a-z]{2,})+|\w*_\w*|[A-Z]+)$`)
})

// isInSentence reports whether the comma after the value is followed by words, as in
// "use password: hunter2, then log in".
func (a *assignment) isInSentence() bool {
	end := skip(a.after, len(", "), isLower)
	return strings.HasPrefix(a.after, ", ") && end > len(", ") && strings.HasPrefix(a.after[end:], " ")
}

// repeatsName reports whether the value only says the name again, as in password=password.
func (a *assignment) repeatsName() bool {
	name := strings.Join(wordsOf(a.name), "")
	value := strings.Join(wordsOf(a.value), "")
	return strings.Contains(name, value) || strings.HasSuffix(value, name) && len(wordsOf(a.name)) > 1
}

// isReference reports whether a value says where the credential is: in a variable, a
// template's field, a file or a service. One that has been masked counts too.
func (a *assignment) isReference() bool {
	const openers, closers = "[{<(", "]}>)"
	if i := strings.IndexByte(openers, a.value[0]); i >= 0 && isMixed(a.value) {
		after, _, _ := strings.Cut(a.after[:min(len(a.after), longestJudged)], "\n")
		return strings.IndexByte(a.value+after, closers[i]) >= 0 // a password may begin with a lone bracket
	}
	mayBeFlag := a.syntax != mapping && a.separator != "="
	return reference().MatchString(a.value) && (mayBeFlag || a.value[0] != '-' || !isMixed(a.value))
}

var reference = sync.OnceValue(func() *regexp.Regexp {
	return startsWithAny(
		`[\[{<(=>|]`, // [masked], {{ field }}, <token>, or the rest of an operator
		`\\?\$(?:[{(]|\d$|[A-Za-z_]+\d?(?:$|[^\w!@#%^&*]))`, // ${VAR}, $(command), $1, $VAR
		`[#%][{(]|%[a-z]$|%\w+%`,                            // #{field}, %s, %VAR%
		`![A-Z][a-z]+$|![01]\b`,                             // YAML's !Ref, and a minified boolean
		`--?[a-z]`,                                          // the next flag
		`(?:~|\.\.?)/|/[a-z.]+(?:/|$)|\w+://`,               // a path or a URL
	)
})

// isExpression reports whether an unquoted value is code: a call, an index, a field, or
// an operator on a variable.
func isExpression(value string) bool {
	return expression().MatchString(value) || selector().MatchString(value) && !isRandom(value)
}

var expression = sync.OnceValue(func() *regexp.Regexp {
	const identifier, dot = `[A-Za-z_$][\w$]*`, `(?:[?!]?\.|::|->)#?`
	const arguments = `[(\[{][\w$&*.<>()\[\]{}]*(?:$|[,;:+?|-])`
	return startsWithAny(
		`[&*!@:+]*`+identifier+`(?:`+dot+identifier+`)*`+arguments, // f(x), a.b[0]
		identifier+`<[A-Za-z]`, // a generic type
	)
})

var selector = sync.OnceValue(func() *regexp.Regexp {
	const identifier, dot = `[A-Za-z_$][\w$]*`, `(?:[?!]?\.|::|->)#?`
	return startsWithAny(
		`[&*!@:]+[A-Za-z_]+$`, // &token, :password
		`[&*!]*`+identifier+`(?:`+dot+identifier+`)+!?(?:$|[,;)}|&?])`, // config.token
		`[A-Za-z_$]+[,;)}]+[\w$]+[.(=:,]`,                              // minified code
	)
})

func startsWithAny(patterns ...string) *regexp.Regexp {
	return regexp.MustCompile(`^(?:` + strings.Join(patterns, "|") + `)`)
}

// isPlaceholder reports whether a value stands where a credential would: a blank, a
// keyword, a type, or a word with which a sentence about one goes on.
func isPlaceholder(value string) bool {
	if count(value, isAlnum) == 0 || len(value) > 2 && strings.Trim(value, "xX") == "" {
		return true
	}
	value = strings.ToLower(value)
	if strings.HasPrefix(value, "your") && count(value, isDigit) == 0 {
		return true
	}
	_, found := slices.BinarySearch(placeholders(), value)
	return found
}

var placeholders = sync.OnceValue(func() []string {
	return slices.Sorted(strings.FieldsSeq(`
		true false yes no on off null nil none undefined empty unset required optional redacted hidden masked value
		string str text bytes bool boolean int int32 int64 uint8 uint32 uint64 number any unknown object void varchar
		new await async function typeof this self read write inherit
		a an the and or but if when is was are has have will can must should not it that which to for from in of with
		as at by so then too instead flag flags option options argument parameter missing invalid expired`))
})

// isMixed reports whether a value has letters, and also digits or the symbols that
// passwords have and words do not.
func isMixed(value string) bool {
	hasSymbol := strings.ContainsAny(strings.TrimRight(value, "!?"), "!@#$%^&*+")
	return len(value) >= 5 && count(value, isLetter) > 0 && (count(value, isDigit) > 0 || hasSymbol)
}

func mixesCase(value string) bool { return count(value, isUpper) > 0 && count(value, isLower) > 0 }

// isRandom reports whether a value looks generated: it is long, and changes between
// letters and digits more often than a name does.
func isRandom(value string) bool {
	changes := 0
	for i := 1; i < len(value); i++ {
		if isAlnum(value[i-1]) && isAlnum(value[i]) && isDigit(value[i-1]) != isDigit(value[i]) {
			changes++
		}
	}
	long := len(value) >= 16 && !strings.Contains(value, " ")
	evenCase := min(count(value, isUpper), count(value, isLower)) > len(value)/4
	return long && (changes >= 5 || changes > 0 && evenCase)
}

func isIdentifier(value string) bool {
	return count(value, isAlnum)+strings.Count(value, "_") == len(value) && !isDigit(value[0])
}
