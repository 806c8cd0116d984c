package outputs

import (
	"net/netip"
	"strings"

	"github.com/underlay/underlay/shared/shell"
)

// flags are the words of a command line, quoted for a POSIX shell.
type flags []string

// add leaves out a flag whose value is empty.
func (f *flags) add(name, value string) {
	switch {
	case value == "":
	case strings.HasPrefix(value, "-"): // on its own it would be taken for a flag
		*f = append(*f, "--"+name+"="+shell.Quote(value))
	default:
		*f = append(*f, "--"+name, shell.Quote(value))
	}
}

// addIf adds a flag that takes no value.
func (f *flags) addIf(on bool, name string) {
	if on {
		*f = append(*f, "--"+name)
	}
}

// addRanges uses the plural of the flag for more than one range.
func (f *flags) addRanges(name string, ranges []netip.Prefix) {
	if len(ranges) > 1 {
		name += "s"
	}
	f.add(name, strings.Join(texts(ranges), ","))
}

func (f flags) String() string { return strings.Join(f, " ") }

func (f flags) line() []byte { return []byte(f.String() + "\n") }
