package symbols

import (
	"path"
	"strings"
	"sync"
)

// A Language is one row of the table that drives the scanner.
type Language struct {
	name       string
	extensions []string // of every file that can use its definitions

	// The syntax of comments and literals.
	lineComment   string
	blockComment  [2]string
	nestedComment bool
	quotes        []quote // the longest opening first
	regexLiterals bool
	jsx           bool
	nameBytes     string // the punctuation that a name may hold

	// The syntax of definitions.
	indented    bool // a body is the lines that are indented further, rather than a pair of braces
	modifiers   wordSet
	rules       []rule
	constructor string // the name of a type's constructor, unless that is the type's own
	checksArity bool   // a call with the wrong number of arguments is an error

	// How names are declared and found.
	keywords       wordSet
	binders        wordSet // the keywords that declare the local names after them
	functionWords  wordSet // the keywords that a list of parameters follows
	selfWords      wordSet
	arrow          string // what follows the parameters of a short function
	assignDeclares bool   // an assignment declares a local name
	implicitSelf   bool   // a bare name may be a member of the type around it
	scope          scope
	readImport     func(*scanner, cursor) cursor // reads a statement that starts with one of importWords
	importWords    wordSet
	dynamic        wordSet // the names by which a file may define any other name at run time
	folderNames    wordSet // the names of files that stand for their folder, without their extensions
	standard       wordSet // the first parts of the standard library's import paths
	manifest       string  // the file that gives a project the name by which it is imported
	manifestKey    string  // what precedes that name on its line
}

// A scope says where a definition can be used by its bare name, with no import.
type scope uint8

const (
	inFile scope = iota
	inPackage
	everywhere
)

// A quote is one form of string literal.
type quote struct {
	open, close string
	multiline   bool
	raw         bool   // a backslash escapes nothing
	code        string // what starts code within it, up to the matching brace
}

// A wordSet is a set of words.
type wordSet map[string]bool

func words(list string) wordSet {
	set := wordSet{}
	for word := range strings.FieldsSeq(list) {
		set[word] = true
	}
	return set
}

// languages holds the table by extension. It is built when it is first needed, since every hook starts the binary.
var languages = sync.OnceValue(func() map[string]*Language {
	byExtension := map[string]*Language{}
	for _, l := range []*Language{golang(), python(), javaScript(), rust(), java(), ruby()} {
		for _, extension := range l.extensions {
			byExtension[extension] = l
		}
	}
	for _, extension := range []string{".ts", ".tsx", ".mts", ".cts"} {
		typeScript := javaScript()
		typeScript.checksArity = true
		typeScript.jsx = extension == ".tsx"
		byExtension[extension] = typeScript
	}
	return byExtension
})

// LanguageOf returns the language of a file, or nil if it is none of those in the table.
func LanguageOf(file string) *Language { return languages()[path.Ext(file)] }

// Name is the same for languages that can use each other's definitions, as JavaScript and TypeScript can.
func (l *Language) Name() string { return l.name }

// Extensions returns those of the files that can use the language's definitions, each with its dot.
func (l *Language) Extensions() []string { return l.extensions }

// The table holds what a row can say. For a language's other peculiarities, the scanner asks which it is.

func (l *Language) isGo() bool         { return l.name == "go" }
func (l *Language) isPython() bool     { return l.name == "python" }
func (l *Language) isJavaScript() bool { return l.name == "javascript" } // or TypeScript
func (l *Language) isRust() bool       { return l.name == "rust" }
func (l *Language) isJava() bool       { return l.name == "java" }
func (l *Language) isRuby() bool       { return l.name == "ruby" }

// isScript reports whether names can be defined by statements that run, and not only by declarations.
func (l *Language) isScript() bool { return l.isPython() || l.isRuby() || l.isJavaScript() }

// cStyle gives a language the comments of C.
func cStyle(l Language) *Language {
	l.lineComment = "//"
	l.blockComment = [2]string{"/*", "*/"}
	return &l
}

func golang() *Language {
	return cStyle(Language{
		name:       "go",
		extensions: []string{".go"},
		quotes: []quote{
			{open: `"`, close: `"`},
			{open: "'", close: "'"},
			{open: "`", close: "`", multiline: true, raw: true},
		},
		rules: []rule{
			define(atTop, "func RECEIVER NAME PARAMETERS", Function),
			define(atTop, "func NAME GENERICS PARAMETERS", Function),
			define(atTop, "type NAME GENERICS struct|interface", Type).withBody(inType),
			define(atTop, "type|var|const NAME", Value),
			block(atTop, "type|var|const", inGroup),
			define(inGroup, "NAME GENERICS struct|interface", Type).withBody(inType),
			define(inGroup, "NAME", Value),
			define(inType, "NAME PARAMETERS", Function),
			define(inType, "NAME WORD|*|[|,|<-", Value),
		},
		checksArity: true,
		keywords: words(`break case chan const continue default defer else for func go goto if import interface map
			package range return select struct switch type var`),
		binders:       words("var const type"),
		functionWords: words("func"),
		scope:         inPackage,
		manifest:      "go.mod",
		manifestKey:   "module",
		readImport:    (*scanner).readGoImport,
		importWords:   words("import package"),
		standard: words(`archive compress container context crypto database debug encoding errors go hash html image
			io log math mime net os path regexp runtime sync testing text time unicode`),
	})
}

func python() *Language {
	return &Language{
		name:        "python",
		extensions:  []string{".py", ".pyi"},
		lineComment: "#",
		quotes: []quote{
			{open: `f"""`, close: `"""`, multiline: true, code: "{"},
			{open: `f"`, close: `"`, code: "{"},
			{open: "f'''", close: "'''", multiline: true, code: "{"},
			{open: "f'", close: "'", code: "{"},
			{open: `"""`, close: `"""`, multiline: true},
			{open: "'''", close: "'''", multiline: true},
			{open: `"`, close: `"`},
			{open: "'", close: "'"},
		},
		indented:  true,
		modifiers: words("async"),
		rules: []rule{
			define(atTop|inType, "def NAME GENERICS PARAMETERS", Function),
			define(atTop|inType, "class NAME", Type).withBody(inType),
			block(atTop|inType, "if|elif|else|try|except|finally|with", sameLevel),
			define(atTop|inType, "type NAME", Value),
			define(atTop|inType, "NAME =|:|,", Value),
		},
		constructor: "__init__",
		checksArity: true,
		keywords: words(`and as assert async await class def del elif else except finally for from global if import in
			is lambda nonlocal not or pass raise return try while with yield`),
		binders:        words("for as lambda def class"),
		functionWords:  words("def"),
		selfWords:      words("self cls"),
		assignDeclares: true,
		readImport:     (*scanner).readPythonImport,
		importWords:    words("import from"),
		dynamic:        words("__getattr__ setattr globals"),
		folderNames:    words("__init__"),
		standard:       words("collections email http json logging os typing types unittest urllib"),
	}
}

func javaScript() *Language {
	return cStyle(Language{
		name:       "javascript",
		extensions: []string{".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts"},
		quotes: []quote{
			{open: `"`, close: `"`},
			{open: "'", close: "'"},
			{open: "`", close: "`", multiline: true, code: "${"},
		},
		regexLiterals: true,
		jsx:           true,
		nameBytes:     "$#",
		modifiers: words(`export default declare async abstract static public private protected readonly override
			get set accessor *`),
		rules: []rule{
			define(atTop, "function *? NAME GENERICS PARAMETERS", Function),
			define(atTop, "class|interface NAME", Type).withBody(inType),
			define(atTop, "module . exports = class NAME", Type).withBody(inType),
			define(atTop, "const|let|var NAME = class", Type).withBody(inType),
			block(atTop, "namespace|module WORD", sameLevel),
			define(atTop, "const? enum NAME", Type).withBody(inEnum),
			define(atTop, "const|let|var NAME = async? function? GENERICS PARAMETERS =>|:|{", Function),
			define(atTop, "const|let|var|type NAME", Value),
			define(atTop, "module? .? exports . NAME =", Value),
			block(atTop, "module . exports =", inExports),
			define(inExports, "NAME PARAMETERS", Function),
			define(inExports, "NAME :", Value),
			define(atTop, "OWNER . prototype . NAME =", Value),
			define(inType, "NAME ?? GENERICS PARAMETERS", Function),
			define(inType, "NAME ?? !? =|:|;", Value),
			define(inEnum, "NAME", Value),
		},
		constructor: "constructor",
		keywords: words(`as await case class const else export extends for function if implements import in instanceof
			keyof let new of return switch throw typeof var void while yield`),
		binders:       words("const let var function class"),
		functionWords: words("function catch"),
		selfWords:     words("this"),
		arrow:         "=>",
		readImport:    (*scanner).readJavaScriptImport,
		importWords:   words("import export const let var"),
		dynamic:       words("defineProperty Proxy"),
		folderNames:   words("index"),
		manifest:      "package.json",
		manifestKey:   "name",
		standard:      words("assert buffer crypto events fs http https os path stream url util"),
	})
}

func rust() *Language {
	return cStyle(Language{
		name:          "rust",
		extensions:    []string{".rs"},
		nestedComment: true,
		quotes: []quote{
			{open: `r###"`, close: `"###`, multiline: true, raw: true},
			{open: `r##"`, close: `"##`, multiline: true, raw: true},
			{open: `r#"`, close: `"#`, multiline: true, raw: true},
			{open: `br#"`, close: `"#`, multiline: true, raw: true},
			{open: `r"`, close: `"`, multiline: true, raw: true},
			{open: `"`, close: `"`, multiline: true},
		},
		modifiers: words("pub async unsafe extern default"),
		rules: []rule{
			define(atTop|inType, "const? unsafe? fn NAME GENERICS PARAMETERS", Function),
			define(atTop, "struct|trait|union NAME", Type).withBody(inType),
			define(atTop, "enum NAME", Type).withBody(inEnum),
			define(atTop|inType, "type|const|static mut? NAME", Value),
			define(atTop, "macro_rules ! NAME", Value),
			block(atTop, "impl GENERICS TYPE for", inTraitImpl),
			block(atTop, "impl GENERICS OWNER", inType),
			block(atTop, "mod WORD", sameLevel),
			define(inType, "NAME :", Value),
			define(inEnum, "NAME", Value),
		},
		checksArity: true,
		keywords: words(`as const dyn else enum fn for if impl in let loop match mod move mut pub ref return static
			struct trait type unsafe use where while`),
		binders:       words("let for fn const static struct enum type"),
		functionWords: words("fn"),
		selfWords:     words("self Self"),
		arrow:         "=>",
		readImport:    (*scanner).readRustImport,
		importWords:   words("use"),
		folderNames:   words("mod lib main"),
		manifest:      "Cargo.toml",
		manifestKey:   "name",
		standard:      words("std core alloc"),
	})
}

func java() *Language {
	const member = inType | inEnum
	return cStyle(Language{
		name:       "java",
		extensions: []string{".java"},
		quotes: []quote{
			{open: `"""`, close: `"""`, multiline: true},
			{open: `"`, close: `"`},
			{open: "'", close: "'"},
		},
		nameBytes: "$",
		modifiers: words(`public private protected static final abstract default synchronized native transient
			volatile sealed strictfp`),
		rules: []rule{
			define(atTop|member, "@? class|interface|record NAME", Type).withBody(inType),
			define(atTop|member, "enum NAME", Type).withBody(inEnum),
			define(member, "GENERICS TYPE NAME PARAMETERS", Function),
			define(member, "TYPE NAME =|;|,", Value),
			define(member, "GENERICS CONSTRUCTOR PARAMETERS", Function),
			define(inEnum, "NAME", Value),
		},
		checksArity: true,
		keywords: words(`assert case catch class do else enum extends final for if implements import instanceof
			interface new package return super switch throw throws try while yield`),
		binders:      words("class"),
		selfWords:    words("this"),
		arrow:        "->",
		implicitSelf: true,
		scope:        inPackage,
		readImport:   (*scanner).readJavaImport,
		importWords:  words("import package"),
		standard:     words("java javax"),
	})
}

func ruby() *Language {
	return &Language{
		name:         "ruby",
		extensions:   []string{".rb", ".rake"},
		lineComment:  "#",
		blockComment: [2]string{"=begin", "\n=end"},
		quotes: []quote{
			{open: `"`, close: `"`, multiline: true, code: "#{"},
			{open: "'", close: "'", multiline: true},
			{open: "`", close: "`", code: "#{"},
		},
		regexLiterals: true,
		nameBytes:     "@",
		indented:      true,
		modifiers:     words("private protected public module_function private_class_method"),
		rules: []rule{
			define(atTop|inType, "def self? .? NAME = PARAMETERS", noKind), // a setter is used under the getter's name
			define(atTop|inType, "def self? .? NAME PARAMETERS", Function),
			define(atTop|inType, "def self? .? NAME", Function),
			block(atTop|inType, "class <", sameLevel),
			define(atTop|inType, "class|module PATH NAME", Type).withBody(inType),
			block(atTop|inType, "if|unless|elsif|else|begin|rescue|private|protected|public", sameLevel),
			block(atTop|inType, "included|class_methods do", sameLevel),
			block(atTop|inType, "RSpec? .? describe|context|shared_context|shared_examples", sameLevel),
			define(atTop|inType, "CONSTANT = Struct|Class|Module|Data . new|define", Type).withBody(inType),
			define(atTop|inType, "CONSTANT =", Value),
		},
		constructor: "initialize",
		checksArity: true,
		keywords: words(`and begin case class def do else elsif end ensure for if in module not or rescue return super
			then unless until when while yield`),
		binders:        words("for"),
		functionWords:  words("def ->"),
		selfWords:      words("self"),
		assignDeclares: true,
		implicitSelf:   true,
		scope:          everywhere,
		dynamic:        words("method_missing define_method const_missing const_set class_eval"),
	}
}
