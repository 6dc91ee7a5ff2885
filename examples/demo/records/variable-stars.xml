<?xml version="1.0" encoding="UTF-8"?>
<oai_dc:dc xmlns:oai_dc="http://www.openarchives.org/OAI/2.0/oai_dc/"
           xmlns:dc="http://purl.org/dc/elements/1.1/">
  <dc:title>Light curves of 240 variable stars</dc:title>
  <dc:creator>Example Observatory</dc:creator>
  <dc:subject>astronomy</dc:subject>
  <dc:subject>photometry</dc:subject>
  <dc:description>Nightly brightness in two bands over six seasons.</dc:description>
  <dc:date>2024-11-02</dc:date>
  <dc:type>Dataset</dc:type>
  <dc:identifier>https://example.org/items/variable-stars</dc:identifier>
  <dc:language>en</dc:language>
</oai_dc:dc>
