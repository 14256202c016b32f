package symbols

import (
	"path"
	"slices"
	"strings"
)

// This file follows import paths to files.

// A Project is a Go module, a Rust crate or an npm package.
type Project struct {
	Name   string // with which its import paths start; "" if it is not known
	Folder string // "." at the top of the repository
}

// Manifest returns the name of the file that names a project in the language, or "" if there is none.
func (l *Language) Manifest() string { return l.manifest }

// ProjectName returns the name that a manifest gives its project, or "".
func (l *Language) ProjectName(manifest string) string {
	isPunctuation := func(r rune) bool { return strings.ContainsRune(" \t\r\n\"':=,{}", r) }
	for line := range strings.Lines(withoutBOM(manifest)) {
		if fields := strings.FieldsFunc(line, isPunctuation); len(fields) > 1 && fields[0] == l.manifestKey {
			return fields[1]
		}
	}
	return ""
}

// imports reports whether an import path leads into the project.
func (p Project) imports(parts []string) bool {
	module := strings.ReplaceAll(strings.Join(parts, "/"), "-", "_")
	return p.Name != "" && strings.HasPrefix(module+"/", strings.ReplaceAll(p.Name, "-", "_")+"/")
}

// matchModule judges whether a qualifier, without any type at its end, leads to a file.
func matchModule(parts []string, f form, in, home Source) Likelihood {
	l := in.language
	if l.isJava() { // the types around a nested one
		parts = slices.DeleteFunc(parts, isCapitalized)
	}
	switch {
	case l.scope == everywhere && (in.Path == home.Path || f&member != 0):
		return Yes
	case l.scope == everywhere:
		return Maybe
	case f&imported != 0:
		return matchImport(parts, in, home)
	case len(parts) > 0:
		return No
	case in.Path == home.Path || in.SharesScope(home):
		return Yes
	case in.open:
		return Maybe
	}
	return No
}

// SharesScope reports whether two files can use each other's definitions with no import.
func (s Source) SharesScope(other Source) bool {
	switch s.language.scope {
	case everywhere:
		return true
	case inPackage: // Java's tests are in the package of their code, but in another folder
		sameFolder := path.Dir(s.Path) == path.Dir(other.Path)
		spansFolders := s.language.isJava() && s.packageName != ""
		return s.packageName == other.packageName && (sameFolder || spansFolders)
	default:
		return s.Path == other.Path
	}
}

// matchImport judges whether the module at an import path is a file, or may pass on its names.
func matchImport(parts []string, in, home Source) Likelihood {
	module := home.module()
	if target, ok := in.resolveRelative(parts); ok {
		if slices.Equal(target, module) {
			return Yes
		}
		return Maybe
	}
	common := 0
	for common < min(len(parts), len(module)) && parts[len(parts)-1-common] == module[len(module)-1-common] {
		common++
	}
	switch {
	case isForeign(parts, in, home):
		return No
	case in.language.scope == inPackage:
		return matchPackage(parts, common, home)
	case common < len(parts):
		return Maybe
	}
	// The whole path is the end of the module's. One part alone is sure only at the root of the sources.
	root := strings.Join(module[:len(module)-common], "/")
	if common > 1 || root == "" || root == "src" || root == "lib" {
		return Yes
	}
	return Maybe
}

// matchPackage judges an import in a language whose packages pass on no names. Common is the number of parts
// at the end of the import path that are also at the end of the file's module.
func matchPackage(parts []string, common int, home Source) Likelihood {
	module := home.module()
	switch {
	case home.language.isJava() && slices.Equal(parts, module):
		return Yes
	case home.language.isJava():
		return No
	case home.Project.Name != "":
		folder := strings.TrimPrefix(path.Dir(home.Path)+"/", home.Project.Folder+"/")
		if withoutVersion(path.Join(home.Project.Name, folder)) == strings.Join(parts, "/") {
			return Yes
		}
		return No
	case len(module) == 0 && goPackageName(strings.Join(parts, "/")) == home.packageName:
		return Yes
	case common > 0 && common == len(module):
		return Yes
	case common > 0: // the Go module may start in a folder of the repository
		return Maybe
	}
	return No
}

// isForeign reports whether an import path seems to be of a library, since it has nothing of a file's path.
func isForeign(parts []string, in, home Source) bool {
	if _, isRelative := in.resolveRelative(parts); isRelative || len(parts) == 0 || home.Project.imports(parts) {
		return false
	}
	l := in.language
	module := home.module()
	switch {
	case l.standard[parts[0]] && (l.scope == inPackage || len(module) == 0 || module[0] != parts[0]):
		return true
	case l.isJava():
		return len(module) > 0 && parts[0] != module[0]
	case l.scope == inPackage:
		return len(parts) == 1
	case parts[0] == "@" || parts[0] == "~": // the customary aliases of a project's root
		return false
	}
	return !slices.ContainsFunc(module, func(folder string) bool {
		folder = strings.ReplaceAll(folder, "-", "_")
		return slices.ContainsFunc(parts[:min(len(parts), 2)], func(part string) bool {
			part = strings.ReplaceAll(strings.TrimPrefix(part, "@"), "-", "_")
			return folder == part || strings.HasPrefix(folder, part+"_")
		})
	})
}

// module returns the parts of the path by which the file is imported, from the top of the repository.
func (s Source) module() []string {
	switch {
	case s.language.isJava():
		return splitPath(s.packageName)
	case s.language.scope == inPackage:
		return splitPath(path.Dir(s.Path))
	}
	return s.language.moduleAt(strings.TrimSuffix(s.Path, path.Ext(s.Path)))
}

func (l *Language) moduleAt(name string) []string {
	if l.folderNames[path.Base(name)] {
		name = path.Dir(name)
	}
	return splitPath(name)
}

func splitPath(name string) []string {
	if name == "" || name == "." {
		return nil
	}
	return strings.Split(name, "/")
}

// resolveRelative returns the module that an import path leads to, if that is relative to the file.
func (s Source) resolveRelative(parts []string) ([]string, bool) {
	if len(parts) == 0 {
		return nil, false
	}
	if parts[0] == "." || parts[0] == ".." {
		return s.language.moduleAt(path.Join(path.Dir(s.Path), path.Join(parts...))), true
	}
	if !s.language.isRust() || !slices.Contains([]string{"crate", "self", "super"}, parts[0]) {
		return nil, false
	}
	module := s.module()
	for _, part := range parts {
		switch part {
		case "crate":
			module = module[:slices.Index(module, "src")+1]
		case "super":
			module = module[:max(len(module)-1, 0)]
		case "self":
		default:
			module = append(module, part)
		}
	}
	return module, true
}
