# Sample Dublin Core records become DiSCOs and search documents, under out/.
# Run it twice: the second run sends nothing. Edit a record: only that is sent.
name: demo
stages:
  records:
    use: extract-zip
    files: [records]
    source-name: example

  discos:
    use: transform-xsl
    from: records
    xslt-file: ../crosswalks/dc-to-disco.xsl
    param: {creator: "https://example.org/agents/harvest-demo"}

  # For an RMap server, give rmap-api-baseuri in place of disco-dir.
  rmap:
    use: load-disco
    from: discos
    disco-dir: out/discos

  search:
    use: transform-xsl
    from: records
    xslt-file: ../crosswalks/dc-to-json.xsl
    content-type: application/json

  # For Elasticsearch or OpenSearch, use es-writer with es-url and index.
  files:
    use: file-writer
    from: search
    out-dir: out/search
