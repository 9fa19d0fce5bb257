// Package journal holds the records of a run and the hash chain that binds them.
package journal

// Line is a record as it is stored.
type Line struct {
	Seq    int    // from 1, without gaps
	Record string // JSON; the hash covers exactly these bytes
	Hash   string // hex; covers this record and every one before it
}
