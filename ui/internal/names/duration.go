package names

import (
	"cmp"
	"errors"
	"regexp"
	"strconv"
	"time"
)

var longUnit = regexp.MustCompile(`^(\d{1,4})([dw])`)

// ParseDuration also takes days and weeks, as "1d12h" and "2w".
func ParseDuration(value string) (time.Duration, error) {
	var long time.Duration
	if m := longUnit.FindStringSubmatch(value); m != nil {
		count, _ := strconv.Atoi(m[1])
		long, value = time.Duration(count*map[string]int{"d": 24, "w": 7 * 24}[m[2]])*time.Hour, cmp.Or(value[len(m[0]):], "0")
	}
	rest, err := time.ParseDuration(value)
	if err != nil {
		return 0, errors.New("it must be a number with a unit, such as 90s, 20m, 6h or 1d")
	}
	return long + rest, nil
}
