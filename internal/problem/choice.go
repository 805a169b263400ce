package problem

import (
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Choose returns the choice that text names, in any letter case. Its error
// lists the choices.
func Choose[T ~string](text string, choices ...T) (T, error) {
	text = strings.TrimSpace(text)
	names := make([]string, len(choices))
	for i, choice := range choices {
		if strings.EqualFold(text, string(choice)) {
			return choice, nil
		}
		names[i] = string(choice)
	}
	return "", fmt.Errorf("%s is not a choice; use one of %s", Quote(text), strings.Join(names, ", "))
}

// Nearest returns the candidate that word most resembles.
func Nearest(word string, candidates []string) string {
	word = strings.ToLower(shorten(word))
	nearest, least := "", 0
	for _, candidate := range candidates {
		distance := levenshtein.ComputeDistance(word, candidate)
		if nearest == "" || distance < least || distance == least && candidate < nearest {
			nearest, least = candidate, distance
		}
	}
	return nearest
}

// Resembles reports whether word is name in another letter case or, for a name too
// long for that to be chance, with one letter wrong.
func Resembles(word, name string) bool {
	const longEnough = 7
	word, name = strings.ToLower(shorten(word)), strings.ToLower(name)
	return word == name || len(name) >= longEnough && levenshtein.ComputeDistance(word, name) == 1
}
