<?xml version="1.0" encoding="UTF-8"?>
<!-- Makes any identifier an absolute IRI that java.net.URI, and so RMap, accepts. -->
<xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform">

  <xsl:variable name="iri-letters" select="'ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz'"/>

  <!-- The characters that Java refuses, in three groups by their length in UTF-8,
       and their escapes in the same order. The controls from U+0080 are there
       because text that was decoded in the wrong charset is full of them. -->
  <xsl:variable name="iri-refused-1" select="concat(
      '&#x9;&#xA;&#xD;&#x20;&#x22;&#x23;&#x25;&#x3C;&#x3E;',
      '&#x5B;&#x5C;&#x5D;&#x5E;&#x60;&#x7B;&#x7C;&#x7D;&#x7F;')"/>
  <xsl:variable name="iri-escapes-1" select="concat(
      '%09%0A%0D%20%22%23%25%3C%3E',
      '%5B%5C%5D%5E%60%7B%7C%7D%7F')"/>
  <xsl:variable name="iri-refused-2" select="concat(
      '&#x80;&#x81;&#x82;&#x83;&#x84;&#x85;&#x86;&#x87;&#x88;&#x89;&#x8A;',
      '&#x8B;&#x8C;&#x8D;&#x8E;&#x8F;&#x90;&#x91;&#x92;&#x93;&#x94;&#x95;',
      '&#x96;&#x97;&#x98;&#x99;&#x9A;&#x9B;&#x9C;&#x9D;&#x9E;&#x9F;&#xA0;')"/>
  <xsl:variable name="iri-escapes-2" select="concat(
      '%C2%80%C2%81%C2%82%C2%83%C2%84%C2%85%C2%86%C2%87%C2%88%C2%89%C2%8A',
      '%C2%8B%C2%8C%C2%8D%C2%8E%C2%8F%C2%90%C2%91%C2%92%C2%93%C2%94%C2%95',
      '%C2%96%C2%97%C2%98%C2%99%C2%9A%C2%9B%C2%9C%C2%9D%C2%9E%C2%9F%C2%A0')"/>
  <xsl:variable name="iri-refused-3" select="concat(
      '&#x1680;&#x2000;&#x2001;&#x2002;&#x2003;&#x2004;&#x2005;&#x2006;&#x2007;',
      '&#x2008;&#x2009;&#x200A;&#x2028;&#x2029;&#x202F;&#x205F;&#x3000;')"/>
  <xsl:variable name="iri-escapes-3" select="concat(
      '%E1%9A%80%E2%80%80%E2%80%81%E2%80%82%E2%80%83%E2%80%84%E2%80%85%E2%80%86%E2%80%87',
      '%E2%80%88%E2%80%89%E2%80%8A%E2%80%A8%E2%80%A9%E2%80%AF%E2%81%9F%E3%80%80')"/>
  <xsl:variable name="iri-refused" select="concat($iri-refused-1, $iri-refused-2, $iri-refused-3)"/>

  <xsl:template name="iri">
    <xsl:param name="text"/>
    <xsl:variable name="scheme" select="substring-before($text, ':')"/>
    <xsl:variable name="rest" select="substring-before(concat(substring-after($text, ':'), '#'), '#')"/>
    <xsl:variable name="is-absolute" select="$scheme and contains($iri-letters, substring($scheme, 1, 1))
        and not(translate($scheme, concat($iri-letters, '0123456789+.-'), '')) and translate($rest, '/', '')"/>
    <xsl:if test="not($is-absolute)">urn:harvest:</xsl:if>
    <xsl:call-template name="iri-escape">
      <xsl:with-param name="text" select="substring-before(concat($text, '#'), '#')"/>
    </xsl:call-template>
    <xsl:if test="contains($text, '#')">
      <xsl:text>#</xsl:text>
      <xsl:call-template name="iri-escape">
        <xsl:with-param name="text" select="substring-after($text, '#')"/>
      </xsl:call-template>
    </xsl:if>
  </xsl:template>

  <!-- Halving the range keeps the recursion shallow, however long the text. -->
  <xsl:template name="iri-escape">
    <xsl:param name="text"/>
    <xsl:param name="start" select="1"/>
    <xsl:param name="length" select="string-length($text)"/>
    <xsl:variable name="piece" select="substring($text, $start, $length)"/>
    <xsl:choose>
      <xsl:when test="translate($piece, $iri-refused, '') = $piece">
        <xsl:value-of select="$piece"/>
      </xsl:when>
      <xsl:when test="$length > 1">
        <xsl:variable name="half" select="floor($length div 2)"/>
        <xsl:call-template name="iri-escape">
          <xsl:with-param name="text" select="$text"/>
          <xsl:with-param name="start" select="$start"/>
          <xsl:with-param name="length" select="$half"/>
        </xsl:call-template>
        <xsl:call-template name="iri-escape">
          <xsl:with-param name="text" select="$text"/>
          <xsl:with-param name="start" select="$start + $half"/>
          <xsl:with-param name="length" select="$length - $half"/>
        </xsl:call-template>
      </xsl:when>
      <!-- An escape that is already there stays as it is. -->
      <xsl:when test="$piece = '%' and translate(substring($text, $start + 1, 2),
          '123456789ABCDEFabcdef', '000000000000000000000') = '00'">%</xsl:when>
      <xsl:when test="contains($iri-refused-1, $piece)">
        <xsl:value-of select="substring($iri-escapes-1, 3 * string-length(substring-before($iri-refused-1, $piece)) + 1, 3)"/>
      </xsl:when>
      <xsl:when test="contains($iri-refused-2, $piece)">
        <xsl:value-of select="substring($iri-escapes-2, 6 * string-length(substring-before($iri-refused-2, $piece)) + 1, 6)"/>
      </xsl:when>
      <xsl:otherwise>
        <xsl:value-of select="substring($iri-escapes-3, 9 * string-length(substring-before($iri-refused-3, $piece)) + 1, 9)"/>
      </xsl:otherwise>
    </xsl:choose>
  </xsl:template>
</xsl:stylesheet>
