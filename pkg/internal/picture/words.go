package picture

import "strings"

var (
	smallWords = [...]string{
		"Zero", "One", "Two", "Three", "Four", "Five", "Six", "Seven", "Eight", "Nine", "Ten", "Eleven",
		"Twelve", "Thirteen", "Fourteen", "Fifteen", "Sixteen", "Seventeen", "Eighteen", "Nineteen",
	}
	tensWords = [...]string{2: "Twenty", "Thirty", "Forty", "Fifty", "Sixty", "Seventy", "Eighty", "Ninety"}
	scales    = [...]struct {
		size int64
		word string
	}{{1e9, "Billion"}, {1e6, "Million"}, {1e3, "Thousand"}, {100, "Hundred"}}
	ordinalEndings = [...][2]string{
		{"One", "First"}, {"Two", "Second"}, {"Three", "Third"}, {"Five", "Fifth"},
		{"Eight", "Eighth"}, {"Nine", "Ninth"}, {"Twelve", "Twelfth"}, {"y", "ieth"},
	}
	monthNames = [...]string{
		"January", "February", "March", "April", "May", "June",
		"July", "August", "September", "October", "November", "December",
	}
	dayNames         = [...]string{"Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"}
	dayAbbreviations = [...]string{"Mon", "Tues", "Weds", "Thurs", "Fri", "Sat", "Sun"}
)

// cardinalWords spells a number that is not negative, in title case.
func cardinalWords(n int64) string {
	for _, scale := range scales {
		if n < scale.size {
			continue
		}
		words := cardinalWords(n/scale.size) + " " + scale.word
		switch rest := n % scale.size; {
		case rest == 0:
			return words
		case rest < 100:
			return words + " and " + cardinalWords(rest)
		default:
			return words + " " + cardinalWords(rest)
		}
	}
	switch {
	case n < 20:
		return smallWords[n]
	case n%10 == 0:
		return tensWords[n/10]
	}
	return tensWords[n/10] + " " + smallWords[n%10]
}

func ordinalWords(n int64) string {
	words := cardinalWords(n)
	if n%100 > 20 && n%10 != 0 { // as Saxon does: twenty one, but twenty-first
		space := strings.LastIndexByte(words, ' ')
		words = words[:space] + "-" + words[space+1:]
	}
	for _, ending := range ordinalEndings {
		if stem, ok := strings.CutSuffix(words, ending[0]); ok {
			return stem + ending[1]
		}
	}
	return words + "th"
}

func ordinalSuffix(digits string) string {
	last := len(digits) - 1
	if digits[last] > '3' || last > 0 && digits[last-1] == '1' {
		return "th"
	}
	return [...]string{"th", "st", "nd", "rd"}[digits[last]-'0']
}

// inCaseOf gives a title-case word the case of a token such as w, W or Ww.
func inCaseOf(token, word string) string {
	switch token {
	case "w", "n", "i":
		return strings.ToLower(word)
	case "W", "N":
		return strings.ToUpper(word)
	}
	return word
}
