<?xml version="1.0" encoding="UTF-8"?>
<!-- Dublin Core to one JSON object for a search index. Each element that the
     record has becomes an array of strings, so a field never changes its type. -->
<xsl:stylesheet version="1.0"
    xmlns:xsl="http://www.w3.org/1999/XSL/Transform"
    xmlns:oai_dc="http://www.openarchives.org/OAI/2.0/oai_dc/"
    xmlns:dc="http://purl.org/dc/elements/1.1/">

  <xsl:include href="oai-dc.xsl"/>

  <xsl:output method="text" encoding="UTF-8" media-type="application/json"/>

  <!-- Dates are left to the template for "year". -->
  <xsl:key name="values" match="dc:*[normalize-space()][not(self::dc:date)]" use="local-name()"/>

  <xsl:template match="oai_dc:dc">
    <xsl:text>{"id":</xsl:text>
    <xsl:call-template name="json-string">
      <xsl:with-param name="text">
        <xsl:value-of select="$oai-id"/>
        <xsl:if test="not($oai-id)">
          <xsl:value-of select="$rmap.harvest.record.id"/>
        </xsl:if>
      </xsl:with-param>
    </xsl:call-template>
    <xsl:apply-templates mode="field" select="dc:*[generate-id() = generate-id(key('values', local-name()))]"/>
    <xsl:call-template name="year"/>
    <xsl:text>}&#10;</xsl:text>
  </xsl:template>

  <xsl:template mode="field" match="dc:*">
    <xsl:value-of select="concat(',&quot;', local-name(), '&quot;:[')"/>
    <xsl:for-each select="key('values', local-name())">
      <xsl:if test="position() > 1">,</xsl:if>
      <xsl:call-template name="json-string">
        <xsl:with-param name="text" select="."/>
      </xsl:call-template>
    </xsl:for-each>
    <xsl:text>]</xsl:text>
  </xsl:template>

  <!-- The earliest year that starts a dc:date. Dates as written would make an
       index map the field as a date, and then refuse "circa 1900". -->
  <xsl:template name="year">
    <xsl:for-each select="dc:date[translate(substring(normalize-space(), 1, 4), '123456789', '000000000') = '0000']">
      <xsl:sort select="substring(normalize-space(), 1, 4)" data-type="number"/>
      <xsl:if test="position() = 1">
        <xsl:value-of select="concat(',&quot;year&quot;:', number(substring(normalize-space(), 1, 4)))"/>
      </xsl:if>
    </xsl:for-each>
  </xsl:template>

  <!-- XML allows no controls below U+0020 but the three that normalize-space removes. -->
  <xsl:template name="json-string">
    <xsl:param name="text"/>
    <xsl:text>"</xsl:text>
    <xsl:call-template name="json-escape">
      <xsl:with-param name="text" select="normalize-space($text)"/>
    </xsl:call-template>
    <xsl:text>"</xsl:text>
  </xsl:template>

  <!-- Halving the text keeps the recursion shallow, however many quotes it has. -->
  <xsl:template name="json-escape">
    <xsl:param name="text"/>
    <xsl:choose>
      <xsl:when test="not(contains($text, '&quot;') or contains($text, '\'))">
        <xsl:value-of select="$text"/>
      </xsl:when>
      <xsl:when test="string-length($text) = 1">
        <xsl:value-of select="concat('\', $text)"/>
      </xsl:when>
      <xsl:otherwise>
        <xsl:variable name="half" select="floor(string-length($text) div 2)"/>
        <xsl:call-template name="json-escape">
          <xsl:with-param name="text" select="substring($text, 1, $half)"/>
        </xsl:call-template>
        <xsl:call-template name="json-escape">
          <xsl:with-param name="text" select="substring($text, $half + 1)"/>
        </xsl:call-template>
      </xsl:otherwise>
    </xsl:choose>
  </xsl:template>
</xsl:stylesheet>
