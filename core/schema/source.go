package schema

// Source gives the text and the dialect that the schema was compiled from.
func (s *Schema) Source() (string, Dialect) { return s.text, s.dialect }
