<xsl:stylesheet xmlns:xsl="http://www.w3.org/1999/XSL/Transform" version="2.0">
  <xsl:template match="/" name="t">
    <xsl:param name="s" select="string(a)"/>
    <xsl:if test="contains($s, ',')">
      <xsl:value-of select="substring-before($s, ',')"/>
      <xsl:call-template name="t">
        <xsl:with-param name="s" select="substring-after($s, ',')"/>
      </xsl:call-template>
    </xsl:if>
  </xsl:template>
</xsl:stylesheet>
