// Package shell writes the commands that people paste into a POSIX shell.
package shell

import (
	"regexp"
	"strings"
)

var plainWord = regexp.MustCompile(`^[\w./:,%-]+$`)

// Quote returns text as one word.
func Quote(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

// Advice returns a command as a remedy names it: in backticks, by which the dashboard finds it, and with each
// argument quoted.
func Advice(command string, arguments ...string) string {
	for _, argument := range arguments {
		command += " " + Quote(argument)
	}
	return "`" + command + "`"
}
