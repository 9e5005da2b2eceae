package xlsx

import "bytes"

// The functions here read the token that data starts with. Each returns its size, or zero if data ends first.

func (p *xmlPart) scan(data []byte) (kind token, size int) {
	switch {
	case len(data) < len("<a>"):
		return noToken, 0
	case data[0] != '<':
		size = max(bytes.IndexByte(data, '<'), 0)
		p.text, p.isCDATA = data[:size], false
		return characters, size
	case data[1] == '/':
		return endTag, p.scanEndTag(data)
	case data[1] == '?':
		return noToken, sizeThrough(data, "?>")
	case data[1] != '!':
		return startTag, p.scanStartTag(data)
	case data[2] == '-':
		return noToken, sizeThrough(data, "-->")
	case data[2] == '[':
		return characters, p.scanCDATA(data)
	}
	return noToken, sizeThrough(data, ">")
}

func sizeThrough(data []byte, end string) int {
	if at := bytes.Index(data, []byte(end)); at >= 0 {
		return at + len(end)
	}
	return 0
}

func (p *xmlPart) scanCDATA(data []byte) int {
	const opening, closing = "<![CDATA[", "]]>"
	size := sizeThrough(data, closing)
	if size == 0 {
		return 0
	}
	content, isCDATA := bytes.CutPrefix(data[:size-len(closing)], []byte(opening))
	if !isCDATA {
		p.err = errBrokenXML
	}
	p.text, p.isCDATA = content, true
	return size
}

// endsName marks the bytes that cannot be in a name.
var endsName = [256]bool{' ': true, '\t': true, '\r': true, '\n': true, '/': true, '>': true, '<': true, '=': true}

func nameEnd(data []byte, i int) int {
	for i < len(data) && !endsName[data[i]] {
		i++
	}
	return i
}

func spaceEnd(data []byte, i int) int {
	for i < len(data) && data[i] <= ' ' {
		i++
	}
	return i
}

func (p *xmlPart) scanEndTag(data []byte) int {
	afterName := nameEnd(data, len("</"))
	end := spaceEnd(data, afterName)
	if end == len(data) {
		return 0
	}
	closesLast := p.depth() > 0 && string(data[len("</"):afterName]) == string(p.names[p.starts[p.depth()-1]:])
	if !closesLast || data[end] != '>' {
		p.err = errBrokenXML
		return 0
	}
	p.pop()
	return end + 1
}

func (p *xmlPart) scanStartTag(data []byte) int {
	i := nameEnd(data, len("<"))
	name := data[len("<"):i]
	p.attributes = p.attributes[:0]
	for i = spaceEnd(data, i); i < len(data) && !endsName[data[i]]; i = spaceEnd(data, i) {
		if i = p.scanAttribute(data, i); i == 0 {
			return 0
		}
	}
	isEmptyTag := i < len(data) && data[i] == '/'
	if isEmptyTag {
		i++
	}
	switch {
	case i == len(data):
		return 0
	case data[i] != '>' || len(name) == 0:
		p.err = errBrokenXML
	case len(name) > maxTagName:
		p.err = errHugeTag
	case p.depth() == maxXMLDepth:
		p.err = errDeepXML
	default:
		p.starts = append(p.starts, len(p.names))
		p.names = append(p.names, name...)
		p.name = localName(name)
		p.isEmptyTag = isEmptyTag
	}
	return i + 1
}

// scanAttribute reads the one at start, and returns where it ends.
func (p *xmlPart) scanAttribute(data []byte, start int) int {
	afterName := nameEnd(data, start)
	equals := spaceEnd(data, afterName)
	open := spaceEnd(data, equals+1)
	switch {
	case open >= len(data):
		return 0
	case data[equals] != '=' || data[open] != '"' && data[open] != '\'':
		p.err = errBrokenXML
		return 0
	case len(p.attributes) == maxAttributes:
		p.err = errHugeTag
		return 0
	}
	for end := open + 1; end < len(data); end++ {
		if data[end] == data[open] {
			p.attributes = append(p.attributes, attribute{name: data[start:afterName], value: data[open+1 : end]})
			return end + 1
		}
	}
	return 0
}
