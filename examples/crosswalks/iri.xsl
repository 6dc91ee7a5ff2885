<?xml version="1.0" encoding="UTF-8"?>
<!-- Makes any identifier an absolute IRI that java.net.URI, and so RMap, accepts. -->
<xsl:stylesheet version="2.0"
    xmlns:xsl="http://www.w3.org/1999/XSL/Transform"
    xmlns:xs="http://www.w3.org/2001/XMLSchema"
    xmlns:f="urn:harvest:crosswalks">

  <xsl:function name="f:iri" as="xs:string">
    <xsl:param name="text" as="xs:string"/>
    <xsl:variable name="absolute"
        select="if (matches($text, '^[A-Za-z][A-Za-z0-9+.\-]*:/*[^/#]')) then $text else concat('urn:harvest:', $text)"/>
    <xsl:sequence select="if (contains($absolute, '#'))
        then concat(f:escape(substring-before($absolute, '#')), '#', f:escape(substring-after($absolute, '#')))
        else f:escape($absolute)"/>
  </xsl:function>

  <!-- The IRI of a DOI that is written as 10.1/a, doi:10.1/a or https://doi.org/10.1/a.
       In a DOI, # is part of the name. -->
  <xsl:function name="f:doi" as="xs:string?">
    <xsl:param name="text" as="xs:string"/>
    <xsl:if test="matches($text, '(^|^[Dd][Oo][Ii]:.*|doi\.org/)10\..*(/|%2[Ff])')">
      <xsl:sequence select="concat('https://doi.org/10.', f:escape(substring-after($text, '10.')))"/>
    </xsl:if>
  </xsl:function>

  <xsl:function name="f:pubmed" as="xs:string">
    <xsl:param name="pmid" as="xs:string"/>
    <xsl:sequence select="concat('https://pubmed.ncbi.nlm.nih.gov/', encode-for-uri($pmid), '/')"/>
  </xsl:function>

  <xsl:function name="f:is-web-address" as="xs:boolean">
    <xsl:param name="text" as="xs:string"/>
    <xsl:sequence select="starts-with($text, 'http://') or starts-with($text, 'https://')"/>
  </xsl:function>

  <!-- Escapes what Java refuses. Other letters, and escapes that are already there, stay. -->
  <xsl:function name="f:escape" as="xs:string">
    <xsl:param name="text" as="xs:string"/>
    <xsl:value-of>
      <xsl:analyze-string select="$text" regex="(%[0-9A-Fa-f]{{2}})|[\p{{Z}}\p{{Cc}}&lt;>&quot;{{}}|\\^`\[\]#%]">
        <xsl:matching-substring>
          <xsl:value-of select="if (regex-group(1)) then . else encode-for-uri(.)"/>
        </xsl:matching-substring>
        <xsl:non-matching-substring>
          <xsl:value-of select="."/>
        </xsl:non-matching-substring>
      </xsl:analyze-string>
    </xsl:value-of>
  </xsl:function>
</xsl:stylesheet>
