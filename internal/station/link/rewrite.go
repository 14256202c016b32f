package link

import (
	"reflect"

	"huddle/internal/team"
)

// rewriteStrings replaces the value that a pointer points to by a copy in which each
// string of an exported field, at any depth, has been through rewrite. That is given the
// field as Type.Field. The names of agents stay as they are, since they are addresses.
func rewriteStrings(pointer any, rewrite func(field, value string) string) {
	rewriteValue(reflect.ValueOf(pointer).Elem(), "", rewrite)
}

// rewriteValue rewrites v, which is settable. What v refers to is copied first, because a
// team's state may share it.
func rewriteValue(v reflect.Value, field string, rewrite func(field, value string) string) {
	if v.IsZero() || v.Type() == reflect.TypeFor[team.Name]() {
		return
	}
	rewritten := func(original reflect.Value) reflect.Value {
		duplicate := reflect.New(original.Type()).Elem()
		duplicate.Set(original)
		rewriteValue(duplicate, field, rewrite)
		return duplicate
	}
	switch v.Kind() {
	case reflect.String:
		v.SetString(rewrite(field, v.String()))
	case reflect.Pointer:
		v.Set(rewritten(v.Elem()).Addr())
	case reflect.Interface:
		v.Set(rewritten(v.Elem()))
	case reflect.Slice:
		v.Set(reflect.AppendSlice(reflect.MakeSlice(v.Type(), 0, v.Len()), v))
		fallthrough
	case reflect.Array:
		for i := range v.Len() {
			rewriteValue(v.Index(i), field, rewrite)
		}
	case reflect.Map:
		duplicate := reflect.MakeMapWithSize(v.Type(), v.Len())
		for key, value := range v.Seq2() {
			duplicate.SetMapIndex(rewritten(key), rewritten(value))
		}
		v.Set(duplicate)
	case reflect.Struct:
		for f, value := range v.Fields() {
			if f.IsExported() {
				rewriteValue(value, v.Type().Name()+"."+f.Name, rewrite)
			}
		}
	default:
	}
}
