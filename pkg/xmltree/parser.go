package xmltree

import "errors"

// Parse reads a document.
func Parse(data []byte, opts Options) (*Document, error) { return new(Parser).Parse(data, opts) }

// ParseString reads a document that is already text.
func ParseString(text string, opts Options) (*Document, error) {
	return new(Parser).ParseString(text, opts)
}

// A Parser reads documents.
type Parser struct{}

// Parse reads a document.
func (p *Parser) Parse([]byte, Options) (*Document, error) { return nil, errors.ErrUnsupported }

// ParseString reads a document.
func (p *Parser) ParseString(string, Options) (*Document, error) { return nil, errors.ErrUnsupported }

// Recycle gives back a document.
func (p *Parser) Recycle(*Document) {}
