package query

// Unread names the first few resources that the reader could not read, or read only in a stale copy.
func (r *Reader) Unread() (names []string) {
	for _, gap := range r.gaps {
		names = append(names, r.resourceName(gap))
	}
	if len(names) == maxGaps {
		names = append(names, "perhaps more")
	}
	return names
}
