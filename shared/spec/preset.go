package spec

import (
	"net/netip"
	"reflect"
	"slices"
	"strings"
)

// A presetField is a field of Cluster, at any depth outside a list, to which a preset can give a value.
type presetField struct {
	path  string // JSON names joined by dots
	index []int  // as for reflect.Value.FieldByIndex
	// emptyIsValue says that false, 0, "" or an empty list is a value of the field. It is not for a section such as
	// vnet, where {} writes no field, nor for an enum: "" must not turn a preset's Internal API into a Public one.
	emptyIsValue bool
}

// requestOnlyFields are the fields of Cluster that never come from a preset.
var requestOnlyFields = []string{
	"kind", "name", "namespace", "readFrom", "inferred", "subscriptionID", "location", "preset", "notFromPreset",
	"acknowledge", "pools",
}

// presetFields is derived from the type, so that it includes every field that is added later.
var presetFields = listPresetFields(reflect.TypeFor[Cluster](), "", nil)

func listPresetFields(section reflect.Type, pathPrefix string, indexPrefix []int) []presetField {
	var fields []presetField
	for _, f := range reflect.VisibleFields(section) {
		name, _, _ := strings.Cut(f.Tag.Get("json"), ",")
		path, index := pathPrefix+name, slices.Concat(indexPrefix, f.Index)
		if name == "" || slices.Contains(requestOnlyFields, path) {
			continue
		}
		valueType := f.Type
		if valueType.Kind() == reflect.Pointer {
			valueType = valueType.Elem()
		}
		isSection := valueType.Kind() == reflect.Struct && valueType != reflect.TypeFor[netip.Addr]()
		isEnum := valueType.Implements(reflect.TypeFor[interface{ Choices() []string }]())
		fields = append(fields, presetField{path, index, !isSection && !isEnum})
		if isSection {
			fields = append(fields, listPresetFields(valueType, path+".", index)...)
		}
	}
	return fields
}

// RecordEmptyFields adds to NotFromPreset each field that is false or empty in c although its document wrote it.
// Without this, such a field would look left out and take the preset's value. Call it after decoding a document;
// written reports whether the document has a value at a path such as "vnet", "dnsServers".
func (c *Cluster) RecordEmptyFields(written func(path ...string) bool) {
	cluster := reflect.ValueOf(c).Elem()
	for _, f := range presetFields {
		value, err := cluster.FieldByIndexErr(f.index)
		if err != nil {
			continue // its section is left out
		}
		isRecorded := slices.Contains(c.NotFromPreset, f.path)
		if f.emptyIsValue && isEmpty(value) && !isRecorded && written(strings.Split(f.path, ".")...) {
			c.NotFromPreset = append(c.NotFromPreset, f.path)
		}
	}
}

func isEmpty(value reflect.Value) bool {
	if value.Kind() == reflect.Slice || value.Kind() == reflect.Map {
		return value.Len() == 0
	}
	return value.IsZero()
}

// Without returns a copy of c in which the fields at the paths, written as in NotFromPreset, are left out.
func (c Cluster) Without(paths []string) Cluster {
	for _, f := range presetFields {
		if slices.Contains(paths, f.path) {
			clearField(reflect.ValueOf(&c).Elem(), f.index)
		}
	}
	return c
}

// clearField zeroes a nested field. It copies each section that is behind a pointer, since the original shares it.
func clearField(value reflect.Value, index []int) {
	for _, i := range index {
		if value.Kind() == reflect.Pointer {
			if value.IsNil() {
				return
			}
			section := reflect.New(value.Type().Elem())
			section.Elem().Set(value.Elem())
			value.Set(section)
			value = section.Elem()
		}
		value = value.Field(i)
	}
	value.SetZero()
}

func (c *checker) notFromPreset(paths []string) {
	if !c.atMost("notFromPreset", len(paths), maxList) {
		return
	}
	for i, path := range paths {
		if !slices.ContainsFunc(presetFields, func(f presetField) bool { return f.path == path }) {
			c.add(CodeInvalidValue, indexPath("notFromPreset", i), quote(path)+" is not a field that a preset can set",
				"name a field outside any list by its path, such as adopt or vnet.dnsServers")
		}
	}
}
