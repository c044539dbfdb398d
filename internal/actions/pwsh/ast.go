// Package pwsh parses the common forms of PowerShell, far enough to find every command and its words.
// What it does not know is an error. tests/oracles holds it to PowerShell's own parser.
package pwsh

// Block is a list of statements.
type Block []*Statement

// Statement is a pipeline, an assignment, or a keyword with its parts.
type Statement struct {
	// After is "&&" or "||" when the statement depends on the one before.
	After  string
	Stages []*Stage
	// Assigns names the variable that gets the statement's output. It is "?" for a target that is no plain variable.
	Assigns string
	// Appends says that the operator is not a plain "=".
	Appends bool
	// Keyword is in lower case. Conditions holds its parts in round brackets, and Bodies those in braces.
	Keyword    string
	Conditions []Block
	Bodies     []Block
	// Variable is that of a foreach, whose one condition gives the items.
	Variable string
}

// Stage is one part of a pipeline: a command, or an expression.
type Stage struct {
	// Words holds a command's name and arguments, or an expression's values.
	Words      []*Word
	Expression bool
	// Operators holds those of an expression.
	Operators []string
	// Dotted says that the command is called with ".", in the caller's own scope.
	Dotted       bool
	Redirections []Redirection
	Source       string
}

// Redirection sends one of a stage's streams to a file.
type Redirection struct {
	// Output says that the stream is, or includes, the standard one.
	Output, Appends bool
	File            *Word
}

// Word is one value.
type Word struct {
	Parts []Part
	// Listed says that a comma joins it to the word before.
	Listed bool
	// Members holds what follows the value, such as ".Name", "::Open" and "[". Arguments holds what their brackets hold.
	Members   []string
	Arguments []Block
	// Calls says that one of the members is a method.
	Calls  bool
	Source string
}

// Kind is what a part of a word is.
type Kind int

// The kinds of part.
const (
	// Text is literal.
	Text Kind = iota
	// Variable has its name as text.
	Variable
	// Group is (...), $(...) or @(...), whose value is its output.
	Group
	// Script is {...}, which runs when something calls it.
	Script
	// Opaque is a type, a hash table or a splat. Its block holds any commands inside.
	Opaque
)

// Part is a piece of a word.
type Part struct {
	Kind  Kind
	Text  string
	Block Block
}
